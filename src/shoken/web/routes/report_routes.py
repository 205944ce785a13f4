"""Stored reports and their corrections."""

from typing import Any, Literal, cast

from fastapi import APIRouter, Response
from pydantic import Field

from shoken.errors import ShokenError
from shoken.schema.records import Record
from shoken.store.corrections import correct, restore_correction, withdraw_correction
from shoken.store.loading import load
from shoken.store.reports import count_reports, get_report, list_reports
from shoken.store.stored_terms import with_stored_terms
from shoken.store.versions import digest
from shoken.web.drafts import Annotation, carried, preview
from shoken.web.routes import EXAMPLES, Body, Paged, answer
from shoken.web.routes.structuring_routes import Reports, structured
from shoken.web.settings import Served

router = APIRouter(prefix="/reports", tags=["Reports and corrections"])
_CONTENT = ("text", "patient_id", "date")


class Selection(Body):
    report_id: str | None = None
    patient: str | None = None
    facility: str | None = None
    modality: str | None = None
    label: str | None = None
    since: str | None = None
    until: str | None = None
    author: str | None = None
    text: str | None = None
    """Words in the report."""
    result: bool | None = None
    """Whether it was structured."""


class Listing(Paged, Selection):
    review: Literal["corrected", "stale", "uncorrected"] | None = None
    """`stale`: amended since it was corrected."""


class Addition(Body):
    report: str | dict[str, Any] = Field(examples=EXAMPLES)
    scheme: Literal["ccxrd", "chexpert"] | None = None


class Change(Body):
    author: str | None = Field(None, max_length=200)
    revision: str | None = None
    """The report's `revision` when it was read. If its text or correction has changed since, the answer is 409."""


class Restoration(Change):
    number: int
    """An entry of the report's `history`, or 0 for the prediction."""


class EarlierMarks(Annotation):
    text: str
    """The text that they were made on."""


class Correction(Change):
    annotation: Annotation | str | None = None
    """All of the report's marks, or the report in markup."""
    labels: dict[str, Literal["definite", "suspected"]] | None = None
    """All of its positive labels."""
    release_labels: bool = False
    """Let labels that were corrected earlier follow the marks again."""


@router.post("/list")
def reports(body: Listing, served: Served) -> Response:
    """Reports, newest first, each with its `report_key` and the state of its `review`."""
    return answer(list_reports(served.database, **dict(body)))


@router.post("/count")
def counts(body: Selection, served: Served) -> Response:
    """How many reports are in each state of review."""
    return answer(count_reports(served.database, **dict(body)))


@router.post("")
def add_report(body: Addition, served: Served) -> Response:
    """Structure one report and store it, so that it can be corrected. It never replaces a stored report."""
    database = served.database
    job = with_stored_terms(served.job, database)
    (record,) = structured(Reports(reports=[body.report], scheme=body.scheme), served, job)
    if record["status"] != "ok":
        raise ShokenError(f"The report was not stored: {record['reason']}.", "no_result")
    if record.pop("id_generated", False):
        record["id"] = f"added-{digest(*map(record.get, _CONTENT)) % 2**48:012x}"
    same: dict[str, Any] = {"report_id": record["id"], "facility": record.get("facility", "")}
    if not list_reports(database, **same):
        load(database, [cast(Record, record)], vocabulary=served.job.vocabulary)
    for row in list_reports(database, **same):
        stored = get_report(database, row["report_key"])
        if all(stored["record"].get(name) == record.get(name) for name in _CONTENT):
            return answer(stored)
    raise ShokenError(
        "The database holds another report with this id, or keeps this one out. Use shoken structure.", "id_taken"
    )


@router.get("/{report_key}")
def report(report_key: int, served: Served) -> Response:
    """The `record` in force, the model's `prediction`, the `correction` if any, its `history` and the `revision`."""
    return answer(get_report(served.database, report_key))


@router.post("/{report_key}/preview")
def preview_correction(report_key: int, body: Annotation, served: Served) -> Response:
    """The record that these marks would give, without storing it. Marks that lead to no finding are left out."""
    return answer(preview(get_report(served.database, report_key)["record"], body, served.knowledge(stored=True)))


@router.post("/{report_key}/carry")
def carry_marks(report_key: int, body: EarlierMarks, served: Served) -> Response:
    """A preview with an earlier text's marks in the sentences that are unchanged, and the model's in the rest."""
    prediction = get_report(served.database, report_key)["prediction"]
    return answer(carried(prediction, body, body.text, served.knowledge(stored=True)))


@router.put("/{report_key}/correction")
def save_correction(report_key: int, body: Correction, served: Served) -> Response:
    """Correct the marks, the labels or both; the part left out stays as it is. Returns the report."""
    correct(served.database, report_key, **body.model_dump())
    return report(report_key, served)


@router.delete("/{report_key}/correction")
def withdraw(report_key: int, served: Served, body: Change | None = None) -> Response:
    """Take back the last save, so that the one before it, or else the prediction, is in force. Returns the report."""
    withdraw_correction(served.database, report_key, **dict(body or {}))
    return report(report_key, served)


@router.post("/{report_key}/restore")
def restore(report_key: int, body: Restoration, served: Served) -> Response:
    """Go back to an earlier correction. Returns the report."""
    restore_correction(served.database, report_key, **dict(body))
    return report(report_key, served)
