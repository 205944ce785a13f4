"""The overview, and validating a search. A `page` is a tree: a tag, its attributes, and its children."""

from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Response, UploadFile
from pydantic import Field

import shoken
from shoken.errors import ShokenError
from shoken.formats.writers.localised import Wording
from shoken.store import validation_samples as samples
from shoken.web.routes import Body, Headings, answer, download
from shoken.web.routes.search_routes import SearchFilters
from shoken.web.settings import Served

router = APIRouter(tags=["Overview and validation"])


class Asked(Body):
    filters: SearchFilters = Field(default_factory=SearchFilters, examples=[{"finding": "nodule"}])  # type: ignore[valid-type]
    """The options of `shoken search`."""


class Draw(Asked):
    size: int = 100
    seed: int = 0


class Sample(Body):
    validation: int = Field(ge=1, lt=2**31, examples=[1])
    precision: float = 0.05
    more: bool = False
    """First draw the further reports that this precision needs."""


class SampleFile(Sample):
    format: Literal["xlsx", "html"] = "xlsx"


class Verdicts(Body):
    validation: int = Field(ge=1, lt=2**31, examples=[1])
    verdicts: dict[str, bool | None] = Field(examples=[{}])
    """Whether shoken was right, by each row's `code`."""


@router.post("/archive")
def archive_overview(body: Asked, served: Served, headings: Headings = None) -> Response:
    """The `counts` of `shoken overview --json`, and its `page`."""
    result = shoken.overview(served.database, **dict(body.filters))
    return answer({"counts": result.counts, "page": result.page(headings or "en")})


@router.post("/archive/download")
def download_overview(body: Asked, served: Served, headings: Headings = None) -> Response:
    """The same as one HTML file."""
    return download(
        "overview.html", lambda path: shoken.overview(served.database, **dict(body.filters)).write(path, headings)
    )


@router.get("/validations")
def validations(served: Served, headings: Headings = None) -> Response:
    """The samples drawn so far, the newest first."""
    describe = Wording(headings or "en").search
    return answer([own | {"search": describe(own["filters"])} for own in samples.list_validations(served.database)])


@router.post("/validation/draw")
def draw_sample(body: Draw, served: Served) -> Response:
    """Draw or enlarge the sample of a search and a seed. Its number is `validation`."""
    return answer({"validation": samples.draw(served.database, dict(body.filters), body.seed, body.size)})


@router.post("/validation")
def validation(body: Sample, served: Served, headings: Headings = None) -> Response:
    """What `shoken validate --json` gives, with the sample's `rows` and the result's `page`."""
    from shoken.evaluation.validation.validating import result_of

    result = result_of(served.database, body.validation, body.precision, more=body.more)
    return answer(result.to_json() | {"rows": result.rows, "page": result.page(headings or "en")})


@router.post("/validation/verdicts")
def give_verdicts(body: Verdicts, served: Served) -> Response:
    """Keep verdicts; null takes one back. `kept` leaves out reports since deleted, withdrawn or amended."""
    return answer({"kept": samples.record_verdicts(served.database, body.validation, body.verdicts)})


@router.post("/validation/download")
def download_validation(body: SampleFile, served: Served, headings: Headings = None) -> Response:
    """The sheet to fill in, or the printable result."""
    from shoken.evaluation.validation.validating import result_of

    result = result_of(served.database, body.validation, body.precision, more=body.more)
    return download(f"validation-{body.validation}.{body.format}", lambda path: result.write(path, headings))


@router.post("/validation/upload")
def upload_verdicts(files: list[UploadFile], served: Served) -> Response:
    """Keep the verdicts of filled-in sheets."""
    with TemporaryDirectory(prefix="shoken-") as folder:
        names = {}
        for at, file in enumerate(files):
            name = PureWindowsPath(file.filename or "sheet")
            path = Path(folder, f"{at}.csv" if name.suffix.lower() in (".csv", ".tsv", ".txt") else f"{at}.xlsx")
            path.write_bytes(file.file.read())
            names[path] = name.name
        try:
            return answer(shoken.validate(served.database, verdicts=list(names)).to_json())
        except ShokenError as error:
            for path, own in names.items():
                error.args = (str(error).replace(str(path), own),)
            raise
