"""What the page needs in order to start."""

from typing import Literal

from fastapi import APIRouter, Response

from shoken.schema.records import LABELS, LINK_TYPES, REMARK_LABELS, SIGNED
from shoken.store.reports import overview
from shoken.web.guard import MAX_BYTES, SESSION, problem, same_secret
from shoken.web.routes import Body, answer
from shoken.web.settings import Served

public = APIRouter(include_in_schema=False)
router = APIRouter(tags=["Server"])
_SUGGESTED = ("finding", "diagnosis", "anatomy", "characteristic", "examination")


class Ticket(Body):
    ticket: str


@public.post(SESSION)
async def redeem(body: Ticket, served: Served) -> Response:
    if served.ticket is None or not same_secret(body.ticket, served.ticket):
        return problem(401, "token", "The ticket is wrong, or has been used.")
    served.ticket = None
    return answer({"token": served.token})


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
