"""Lung cancer stage, and response to treatment."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from shoken.api import apply
from shoken.batch.stage_job import StageJob
from shoken.formats.response_plots import plots_of
from shoken.store.responses import choose_targets, response, write_responses
from shoken.store.tally import counted
from shoken.web.routes import EXAMPLES, Body, Table, answer, download
from shoken.web.routes.structuring_routes import MAX_REPORTS
from shoken.web.settings import Served

router = APIRouter(tags=["Stage and response"])


class Staging(Body):
    reports: list[str | dict[str, Any]] = Field(examples=[EXAMPLES], max_length=MAX_REPORTS)
    edition: Literal[8, 9] = 8
    known_cancer: bool = False


class Whose(Body):
    patient: str | None = None
    facility: str | None = None


class ResponseFile(Whose):
    format: Table = "csv"


class Targets(Body):
    patient: str
    facility: str | None = None
    lesions: list[int] | None = None
    """Numbers in the patient's timelines. None, with no baseline, drops the choice."""
    baseline: str | None = None
    author: str | None = Field(None, max_length=200)


@router.post("/stage")
def stage(body: Staging, served: Served) -> Response:
    """A staged record for each report, in order. None is stored."""
    records = apply(StageJob(served.job, body.edition, body.known_cancer), body.reports)
    return answer(list(counted(records, len(body.reports))))


@router.post("/response")
def responses(body: Whose, served: Served) -> Response:
    """RECIST 1.1 for each study from the baseline on."""
    return answer(list(response(served.database, **dict(body))))


@router.post("/response/plots")
def plots(body: Whose, served: Served) -> Response:
    """The waterfall and the spider plot. Each SVG element is its name, its attributes, and its children or text."""
    return answer(plots_of(response(served.database, **dict(body))))


@router.post("/response/download")
def download_responses(body: ResponseFile, served: Served) -> Response:
    """The same as a file."""
    rows = response(served.database, patient=body.patient, facility=body.facility)
    return download(f"response.{body.format}", lambda path: write_responses(path, rows))


@router.post("/response/targets")
def targets(body: Targets, served: Served) -> Response:
    """Choose a patient's targets. Returns the patient's studies."""
    choose_targets(served.database, **dict(body))
    return responses(Whose(patient=body.patient, facility=body.facility), served)
