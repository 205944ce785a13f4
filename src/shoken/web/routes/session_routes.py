"""What the page needs in order to start."""

from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import Field

from shoken.languages import language_data
from shoken.schema.records import LABELS, LINK_TYPES, REMARK_LABELS, SIGNED
from shoken.store.corrections import UNCORRECTABLE
from shoken.store.reports import overview
from shoken.web.guard import MAX_BYTES, SESSION, same_secret
from shoken.web.problems import problem
from shoken.web.routes import Body, answer
from shoken.web.settings import Served

public = APIRouter(include_in_schema=False)
router = APIRouter(tags=["Server"])
_SUGGESTED = ("finding", "diagnosis", "anatomy", "characteristic", "examination")
_TABS = 200


class Ticket(Body):
    ticket: str


class Lookup(Body):
    terms: list[Annotated[str, Field(max_length=200)]] = Field(max_length=1000)


@public.post(SESSION)
async def redeem(body: Ticket, served: Served) -> Response:
    if served.ticket is None or not same_secret(body.ticket, served.ticket):
        return problem(401, "token", "The ticket is wrong, or has been used.")
    served.ticket = None
    return answer({"token": served.token})


@router.put("/tabs/{tab}", include_in_schema=False)
async def remember(tab: UUID, body: dict[str, Any], served: Served) -> Response:
    """What a tab was asking for, so that it outlasts a reload without the browser storing it."""
    served.tabs[tab] = served.tabs.pop(tab, {}) | body
    if len(served.tabs) > _TABS:
        del served.tabs[next(iter(served.tabs))]
    return answer(served.tabs[tab])


@router.get("/about")
def about(served: Served) -> Response:
    """The database's file name, if there is one, and the annotation schema. It does not wait for the database."""
    return answer(
        {
            "database": served.path and served.path.name,
            "max_bytes": MAX_BYTES,
            "schemes": list(served.knowledge(stored=False).schemes),
            "labels": LABELS,
            "remarks": list(REMARK_LABELS.values()),
            "signed": sorted(SIGNED),
            "links": LINK_TYPES,
            "uncorrectable": UNCORRECTABLE,
            "words": {
                language: {name: tables[name] for name in ("scores", "reasons", "values")}
                for language, tables in language_data("tables").items()
            },
        }
    )


@router.get("/overview")
def database_overview(served: Served) -> Response:
    """How much the database holds, and the `facilities`, `modalities`, `models` and `labels` that occur in it."""
    return answer(overview(served.database))


@router.get("/concepts")
def concepts(served: Served, language: Literal["ja", "zh", "en"] = "en", stored: bool = False) -> Response:
    """Each concept's `name` and `kind`, by its id. With `stored`, the database's own terms are among them."""
    vocabulary = served.knowledge(stored=stored).vocabulary
    listed = (concept for concept in vocabulary.concepts.values() if concept.kind in _SUGGESTED)
    return answer({c.id: {"name": vocabulary.name(c.id, language), "kind": c.kind} for c in listed})


@router.post("/concepts/lookup", include_in_schema=False)
def look_up(body: Lookup, served: Served) -> Response:
    """The finding or diagnosis that each known term stands for, in whichever language it is."""
    vocabulary = served.knowledge(stored=served.path is not None).vocabulary
    return answer({term: concept for term in body.terms if (concept := vocabulary.lookup(term, "finding"))})
