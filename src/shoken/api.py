"""The Python interface."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar, overload

from shoken.batch.jobs import Job, LabelJob, StructureJob
from shoken.batch.parallel import Execution
from shoken.batch.processing import results
from shoken.batch.stage_job import StageJob
from shoken.formats.readers import ReadOptions, read_reports
from shoken.formats.readers.numbered_rows import join_numbered_rows
from shoken.formats.readers.objects import report_from_object
from shoken.formats.readers.withdrawals import with_withdrawals
from shoken.schema.labelled import Labelled
from shoken.schema.records import Record, Report


class DataFrame(Protocol):
    """A Polars or pandas data frame."""

    @property
    def columns(self) -> Any: ...


Frame = TypeVar("Frame", bound=DataFrame)
Given = str | Mapping[str, Any]
Paths = str | Path | Sequence[str | Path]


@overload
def structure(reports: Given, **options: Any) -> Record: ...
@overload
def structure(reports: Frame, **options: Any) -> Frame: ...
@overload
def structure(reports: Iterable[Given | None], **options: Any) -> Iterator[Record]: ...
def structure(  # type: ignore[misc]
    reports: Any,
    *,
    model: str | Path | None = None,
    vocabulary: Paths = (),
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    workers: int | None = None,
) -> Any:
    """Turn reports into findings, each with its certainty, site, size and change.

    A text, or a dictionary that is one row of a table, gives a record. An iterable of them gives an iterator of
    records. A Polars or pandas data frame gives a frame of the same kind, with one row for each finding.

    Args:
        model: A model folder to use in place of the shipped model.
        vocabulary: Files of your own terms.
        language: ``ja`` or ``zh``; otherwise worked out for each report.
        columns: Field to column, where the name is not a usual one: ``{"text": "body"}``.
        date_order: ``ymd``, ``dmy`` or ``mdy``, for dates such as 01/02/03.
        workers: How many processes to use. By default one a core, and none for a small input; 0 for none.
    """
    job = StructureJob(model, as_paths(vocabulary), language)
    return apply(job, reports, columns=columns, date_order=date_order, workers=workers)


@overload
def label(reports: Given, **options: Any) -> Labelled: ...
@overload
def label(reports: Frame, **options: Any) -> Frame: ...
@overload
def label(reports: Iterable[Given | None], **options: Any) -> Iterator[Labelled]: ...
def label(  # type: ignore[misc]
    reports: Any,
    *,
    scheme: str | Path | None = None,
    model: str | Path | None = None,
    vocabulary: Paths = (),
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    workers: int | None = None,
) -> Any:
    """Label reports. Takes what `structure` does; a frame comes back with one 0/1 column for each label.

    Args:
        scheme: ``ccxrd`` (the default 14 chest X-ray labels), ``chexpert``, or the path of a scheme file.
    """
    job = LabelJob(model, as_paths(vocabulary), language, scheme)
    return apply(job, reports, columns=columns, date_order=date_order, workers=workers)


def stage(
    reports: Any,
    *,
    edition: int = 8,
    known_cancer: bool = False,
    model: str | Path | None = None,
    vocabulary: Paths = (),
    language: str | None = None,
    **options: Any,
) -> Any:
    """Derive lung cancer T, N and M. Takes what `structure` does; a frame comes back with one row for each report.

    Args:
        edition: The TNM edition, 8 or 9.
        known_cancer: Every patient has lung cancer, even where the report does not say so.
    """
    return apply(
        StageJob(StructureJob(model, as_paths(vocabulary), language), edition, known_cancer), reports, **options
    )


def read(inputs: Paths, **options: Any) -> Iterator[Report]:
    """The reports of files and folders, as the commands read them. The options are those of `ReadOptions`."""
    return ({"id_generated": False, **report} for report in read_reports(as_paths(inputs), ReadOptions(**options)))


def apply(
    job: Job,
    reports: Any,
    *,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    workers: int | None = None,
) -> Any:
    """Any job over a text, a row, an iterable of them or a data frame, as `structure` describes."""
    function, options = job.load(), ReadOptions(columns=columns or {}, date_order=date_order)
    if isinstance(reports, str | Mapping):
        return function(report_from_object(reports, options, 1))
    if hasattr(type(reports), "columns"):
        from shoken.batch.frames import process_frame

        return process_frame(job, reports, options, Execution(workers))
    if isinstance(reports, bytes) or not isinstance(reports, Iterable):
        raise TypeError(f"Expected text, rows or a data frame, not {type(reports).__name__}. For files: shoken.read().")
    rows = (report_from_object(item, options, number) for number, item in enumerate(reports, 1))
    return results(job, with_withdrawals(join_numbered_rows(rows)), execution=Execution(workers))


def as_paths(paths: Paths) -> tuple[Path, ...]:
    return (Path(paths),) if isinstance(paths, str | Path) else tuple(map(Path, paths))
