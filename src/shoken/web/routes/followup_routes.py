"""The follow-up worklist, and people's decisions about it and about timelines."""

from collections import Counter

from fastapi import APIRouter, Response
from pydantic import Field

from shoken.patients.worklist import NEEDS_ACTION, Item
from shoken.store.knowledge import wording_of
from shoken.store.tracking import forget_links, join_lesions, split_lesion
from shoken.store.worklists import close_followup, followup, reopen_followup, write_worklist
from shoken.web.routes import Body, Headings, Paged, Table, answer, download
from shoken.web.routes.search_routes import Patient
from shoken.web.settings import Served

router = APIRouter(tags=["Follow-up"])


class Worklist(Body):
    as_of: str | None = None
    reason: str | None = None
    patient: str | None = None

    def items(self, served: Served, language: Headings) -> list[Item]:
        return followup(
            served.database, as_of=self.as_of, reason=self.reason, patient=self.patient, language=language or "en"
        )


class WorklistPage(Paged, Worklist):
    state: str | None = Field(None, pattern="^(open|overdue|unmentioned|waiting|late|done|closed)$")
    """`open` is the two that need action."""


class WorklistFile(Worklist):
    format: Table = "xlsx"


class Reopening(Body):
    item: str
    by: str | None = Field(None, max_length=200)


class Closing(Reopening):
    reason: str
    note: str | None = Field(None, max_length=2000)


class Join(Patient):
    first: int
    second: int
    author: str | None = Field(None, max_length=200)


class Split(Patient):
    lesion: int
    at: str
    """The report id or date of the first study in which it is another lesion."""
    author: str | None = Field(None, max_length=200)


@router.post("/followup")
def worklist(body: WorklistPage, served: Served, headings: Headings = None) -> Response:
    """A page of `items`, most urgent first, their `total`, and the `counts` of every state."""
    items, states = body.items(served, headings), NEEDS_ACTION if body.state == "open" else (body.state,)
    shown = [item for item in items if not body.state or item["state"] in states]
    counts = Counter(item["state"] for item in items)
    return answer({"items": shown[body.offset : body.offset + body.limit], "total": len(shown), "counts": counts})


@router.post("/followup/download")
def download_worklist(body: WorklistFile, served: Served, headings: Headings = None) -> Response:
    """Every item as a file. A workbook also has counts by month and department."""
    items, wording = body.items(served, headings), wording_of(served.database, headings)
    return download(f"followup.{body.format}", lambda path: write_worklist(path, items, wording, body.as_of))


@router.post("/followup/close")
def close(body: Closing, served: Served) -> Response:
    """Close an item with a reason. Returns the item."""
    return answer(close_followup(served.database, body.item, body.reason, by=body.by, note=body.note))


@router.post("/followup/reopen")
def reopen(body: Reopening, served: Served) -> Response:
    """Take a closure back. Returns the item."""
    return answer(reopen_followup(served.database, body.item, by=body.by))


@router.post("/timeline/join")
def join(body: Join, served: Served) -> Response:
    """Say that two lesions are one. Returns the patient's lesions."""
    facility = body.facility or ""
    join_lesions(served.database, body.patient, body.first, body.second, facility=facility, author=body.author)
    return answer(body.lesions(served))


@router.post("/timeline/split")
def split(body: Split, served: Served) -> Response:
    """Say that a lesion is another one from a study on. Returns the patient's lesions."""
    split_lesion(served.database, body.patient, body.lesion, body.at, facility=body.facility or "", author=body.author)
    return answer(body.lesions(served))


@router.post("/timeline/forget")
def forget(body: Patient, served: Served) -> Response:
    """Drop the patient's joins and splits. Returns the patient's lesions."""
    forget_links(served.database, body.patient, facility=body.facility or "")
    return answer(body.lesions(served))
