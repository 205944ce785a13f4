"""Stored reports and their corrections."""

from typing import Any, Literal, cast

from fastapi import APIRouter, Response
from pydantic import Field

from shoken.errors import ShokenError
from shoken.schema.records import Record
from shoken.store.corrections import correct, withdraw_correction
from shoken.store.loading import load
from shoken.store.reports import get_report, list_reports
from shoken.store.versions import digest
from shoken.web.drafts import Annotation, preview
from shoken.web.routes import EXAMPLES, Body, Paged, answer
from shoken.web.routes.structuring_routes import Reports, structured
from shoken.web.settings import Served

router = APIRouter(prefix="/reports", tags=["Reports and corrections"])
_CONTENT = ("text", "patient_id", "date")


class Listing(Paged):
    report_id: str | None = None
    patient: str | None = None
    facility: str | None = None
    review: Literal["corrected", "stale", "uncorrected"] | None = None
    """`stale`: amended since it was corrected."""


class Addition(Body):
    report: str | dict[str, Any] = Field(examples=EXAMPLES)
    scheme: Literal["ccxrd", "chexpert"] | None = None


class Correction(Body):
    annotation: Annotation | str | None = None
    """All of the report's marks, or the report in markup."""
    labels: dict[str, Literal["definite", "suspected"]] | None = None
    """All of its positive labels."""
    author: str | None = Field(None, max_length=200)
    revision: str | None = None
    """The report's `revision` when it was read. If its text has been amended since, the answer is 409."""


@router.post("/list")
def reports(body: Listing, served: Served) -> Response:
    """Reports, newest first, each with its `report_key` and the state of its `review`."""
    return answer(list_reports(served.database, **dict(body)))


@router.post("")
def add_report(body: Addition, served: Served) -> Response:
    """Structure one report and store it, so that it can be corrected. It never replaces a stored report."""
    database = served.database
    (record,) = structured(Reports(reports=[body.report], scheme=body.scheme), served)
    if record["status"] != "ok":
        raise ShokenError(f"The report was not stored: {record['reason']}.")
    if record.pop("id_generated", False):
        record["id"] = f"added-{digest(*map(record.get, _CONTENT)) % 2**48:012x}"
    same: dict[str, Any] = {"report_id": record["id"], "facility": record.get("facility", "")}
    if not list_reports(database, **same):
        load(database, [cast(Record, record)], vocabulary=served.job.vocabulary)
    for row in list_reports(database, **same):
        stored = get_report(database, row["report_key"])
        if all(stored["record"].get(name) == record.get(name) for name in _CONTENT):
            return answer(stored)
    raise ShokenError("The database holds another report with this id, or keeps this one out. Use shoken structure.")


@router.get("/{report_key}")
def report(report_key: int, served: Served) -> Response:
    """The `record` in force, the model's `prediction`, the `correction` if there is one, and the `revision`."""
    return answer(get_report(served.database, report_key))


@router.post("/{report_key}/preview")
def preview_correction(report_key: int, body: Annotation, served: Served) -> Response:
    """The record that these marks would give, without storing it. Marks that lead to no finding are left out."""
    return answer(preview(get_report(served.database, report_key)["record"], body, served.knowledge(stored=True)))


@router.put("/{report_key}/correction")
def save_correction(report_key: int, body: Correction, served: Served) -> Response:
    """Correct the marks, the labels or both; the part left out stays as it is. Returns the report."""
    correct(served.database, report_key, **body.model_dump())
    return report(report_key, served)


@router.delete("/{report_key}/correction")
def withdraw(report_key: int, served: Served) -> Response:
    """Drop the correction, so that the prediction is in force again. Returns the report."""
    withdraw_correction(served.database, report_key)
    return report(report_key, served)
