"""Searches and timelines."""

from dataclasses import fields
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field, create_model

from shoken.store.filters import CHANGES, FOLLOW_UPS, LEFT_OUT, SECTIONS, SEVERITIES, SIGNS, Filters
from shoken.store.knowledge import wording_of
from shoken.store.reports import list_patients, list_reports
from shoken.store.searching import Results, search
from shoken.store.tracking import Timeline, track, write_lesions
from shoken.web.routes import Body, Headings, Paged, Table, answer, download
from shoken.web.settings import Served

router = APIRouter(tags=["Findings"])
_WORDS = {
    "side": ("left", "right", "both"),
    "certainty": SIGNS,
    "change": CHANGES,
    "severity": SEVERITIES,
    "section": SECTIONS,
    "follow_up": FOLLOW_UPS,
    "left_out": LEFT_OUT,
}
_CONDITIONS: dict[str, Any] = {
    field.name: (field.type, Field(None, description=", ".join(f"`{word}`" for word in _WORDS.get(field.name, ()))))
    for field in fields(Filters)
}
SearchFilters = create_model("Filters", __base__=Body, __doc__=Filters.__doc__, **_CONDITIONS)


class Search(Body):
    filters: SearchFilters = Field(  # type: ignore[valid-type]
        default_factory=SearchFilters, examples=[{"finding": "nodule", "site": "lung", "min_size": 8}]
    )
    """The options of `shoken search`."""
    by: Literal["report", "patient"] | None = None
    """A row of counts for each report or patient, in place of the hits."""

    def run(self, served: Served, **page: int) -> Results:
        return search(served.database, by=self.by, **dict(self.filters), **page)


class SearchPage(Paged, Search):
    pass


class SearchFile(Search):
    format: Table = "csv"


class Patients(Paged):
    starting: str = ""
    """The start of a patient id."""


class Patient(Body):
    patient: str = Field(pattern=r"\S", examples=["0012"])
    facility: str | None = None
    """A patient is a facility and an id. Leave this out where the reports name no facility."""

    def lesions(self, served: Served) -> list[Timeline]:
        found = track(served.database, patient=self.patient, facility=self.facility)
        return [lesion for lesion in found if lesion["facility"] == (self.facility or None)]


class PatientFile(Patient):
    format: Table = "csv"


@router.post("/search")
def search_findings(body: SearchPage, served: Served) -> Response:
    """A page of `rows`, newest first, with the counts of all hits, what was left out, and how the `terms` were read."""
    results = body.run(served, limit=body.limit, offset=body.offset)
    counts = {
        field.name: getattr(results, field.name)
        for field in fields(results)
        if field.name not in ("frame", "_knowledge")
    }
    terms = [{**term._asdict(), "known": term.known} for term in results.terms]
    return answer({**counts, "terms": terms, "rows": list(results)})


@router.post("/search/download")
def download_search(body: SearchFile, served: Served, headings: Headings = None) -> Response:
    """Every row of a search, as a file."""
    return download(f"search.{body.format}", lambda path: body.run(served).write(path, headings))


@router.post("/patients")
def patients(body: Patients, served: Served) -> Response:
    """Patients, those with most reports first."""
    return answer(list_patients(served.database, body.starting, limit=body.limit, offset=body.offset))


@router.post("/timeline")
def timeline(body: Patient, served: Served) -> Response:
    """One patient's `lesions`, as `shoken track --json` gives them, and their `studies`, oldest first."""
    studies = list_reports(served.database, patient=body.patient, facility=body.facility or "")
    studies.sort(key=lambda study: (str(study["date"]), study["report_key"]))
    return answer({"lesions": body.lesions(served), "studies": studies})


@router.post("/timeline/download")
def download_timeline(body: PatientFile, served: Served, headings: Headings = None) -> Response:
    """The same as a file, with a row for each lesion in each study."""
    wording = wording_of(served.database, headings)
    return download(f"timeline.{body.format}", lambda path: write_lesions(path, body.lesions(served), wording))
