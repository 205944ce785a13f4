"""Reports that are pasted or uploaded. None of them is stored."""

import re
import shutil
from itertools import islice
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import Field

from shoken.api import apply
from shoken.batch.jobs import Job, LabelJob
from shoken.errors import LimitError, ShokenError
from shoken.formats.readers import ReadOptions, ReportStream
from shoken.formats.readers.files import printable
from shoken.formats.readers.withdrawals import with_withdrawals
from shoken.formats.record_files import JsonLines
from shoken.formats.record_files import TableFile as TableFormat
from shoken.schema.records import Report
from shoken.store.stored_labels import Result, labelled
from shoken.store.tally import counted
from shoken.web.problems import refusal
from shoken.web.routes import EXAMPLES, Body, Headings, Table, answer, download
from shoken.web.settings import Served, Settings

router = APIRouter(tags=["Structuring"])
MAX_REPORTS = 5000
_TOO_MANY = f"The page takes {MAX_REPORTS:,} reports at a time. For more, run: shoken structure INPUT -o NAME.duckdb"
_NO_FILM = {"status": "not_chest_film", "reason": "the report is not of a chest radiograph"}


class Reports(Body):
    reports: list[str | dict[str, Any]] = Field(examples=[EXAMPLES])
    """Texts, rows of a table, or what `/api/read` returned."""
    scheme: Literal["ccxrd", "chexpert"] | None = None
    """The label scheme for every report. Otherwise only chest radiographs get labels, those of `ccxrd`."""


class ReportsFile(Reports):
    format: Table | Literal["jsonl"] = "csv"
    table: Literal["findings", "labels"] = "findings"


@router.post("/structure")
def structure(body: Reports, served: Served) -> Response:
    """A record for each report, in order, as `shoken structure` writes it; `scheme_labels` names every label."""
    knowledge = served.knowledge(stored=False)
    records = structured(body, served)
    used = {record["scheme"] for record in records if "scheme" in record}
    names = {name: {k: label.english for k, label in knowledge.schemes[name].labels.items()} for name in used}
    return answer({"records": records, "scheme_labels": names})


@router.post("/structure/download")
def download_structured(body: ReportsFile, served: Served, headings: Headings = None) -> Response:
    """The same as a file, with a row for each finding or, for `labels`, for each report."""
    layout = served.job.layout()
    if body.table == "labels":
        layout = LabelJob(served.job.model, served.job.vocabulary, scheme=body.scheme or "ccxrd").layout()
    form = JsonLines(layout) if body.format == "jsonl" else TableFormat(layout, headings, served.job.vocabulary)
    records = structured(body, served)
    if body.table == "labels":
        records = [
            record | _NO_FILM if record["status"] == "ok" and "labels" not in record else record for record in records
        ]
    encoded = form.encode(records)  # type: ignore[arg-type]
    return download(f"{body.table}.{body.format}", lambda path: form.assemble(path, lambda: [encoded]))


@router.post("/read")
def read(
    files: list[UploadFile],
    text_column: Annotated[str | None, Form()] = None,
    encoding: Annotated[str | None, Form()] = None,
    date_order: Annotated[str | None, Form()] = None,
    column: Annotated[list[str] | None, Form(description="`FIELD=NAME`, such as `findings=Body`.")] = None,
    sheet: Annotated[str | None, Form()] = None,
) -> Response:
    """The `reports` in uploaded files, of any kind that `shoken structure` reads.

    `columns` has each column of their tables, with the field that it was read as, or null. An error with the code
    `choose_column` lists the names to choose from as `columns`.
    """
    chosen = dict(given.partition("=")[::2] for given in column or ()) | ({"text": text_column} if text_column else {})
    options = ReadOptions(encoding, chosen, sheet, date_order=date_order)
    columns: dict[str, str | None] = {}
    reports: list[Report] = []
    for file in files:
        try:
            reports += _read_upload(file, options, MAX_REPORTS + 1 - len(reports), columns, alone=len(files) == 1)
        except ShokenError as error:
            return refusal(error, file=printable(PureWindowsPath(file.filename or "").name))
        if len(reports) > MAX_REPORTS:
            raise LimitError(_TOO_MANY, "reports", MAX_REPORTS)
    return answer({"reports": list(with_withdrawals(reports)), "columns": columns})


def structured(body: Reports, served: Settings, job: Job | None = None) -> list[Result]:
    """``job`` takes the place of the server's own."""
    if len(body.reports) > MAX_REPORTS:
        raise LimitError(_TOO_MANY, "reports", MAX_REPORTS)
    knowledge, chosen = served.knowledge(stored=False), {"scheme": body.scheme} if body.scheme else {}
    records = counted(apply(job or served.job, body.reports), len(body.reports))
    return [labelled(record | chosen, knowledge) for record in records]


def _read_upload(
    file: UploadFile, options: ReadOptions, limit: int, columns: dict[str, str | None], *, alone: bool
) -> list[Report]:
    """The sender's file name is only ever a label, but for its ending. The file's columns are added to ``columns``."""
    name = PureWindowsPath(file.filename or "upload")
    ending = name.suffix.lower() if re.fullmatch(r"\.[a-zA-Z0-9]{1,8}", name.suffix) else ""
    with TemporaryDirectory(prefix="shoken-") as folder:
        path = Path(folder, f"upload{ending}")
        with path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        stream = ReportStream([path], options)
        try:
            reports = list(islice(stream, limit))
        except ShokenError as error:
            error.args = (printable(str(error).replace(str(path), name.name)),)
            raise
    columns |= stream.columns
    for report in reports:
        if reason := report.get("reason"):
            report["reason"] = reason.replace(str(path), name.name)
        if report.get("source") == str(path):
            report["source"] = name.name
        if report.get("id_generated") and report["id"] in (path.stem, path.name):
            report["id"] = name.stem
        elif report.get("id_generated") and not alone:
            report["id"] = f"{name.name}:{report['id']}"
        report.setdefault("id_generated", False)  # which tells a report from a row, when it comes back
    return reports
