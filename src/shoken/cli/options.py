"""Options that several commands share.

A group of options is a function. A parameter such as ``reading: Annotated[ReadOptions, _reading]`` stands for the
options of `_reading`, and is given what that function makes of them.
"""

import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option

if TYPE_CHECKING:
    from shoken.batch.jobs import Job, LabelJob, StructureJob
    from shoken.batch.parallel import Execution
    from shoken.formats.readers import ReadOptions

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Text files, tables, folders of them, or - for standard input.")
]
Model = Annotated[str | None, Option(metavar="FOLDER", help="A model folder to use in place of the shipped model.")]
Terms = Annotated[
    list[Path] | None,
    Option("--vocabulary", metavar="FILE", exists=True, dir_okay=False, help="A file of your own terms; repeatable."),
]
Language = Annotated[str | None, Option(metavar="ja|zh", help="The reports' language; otherwise worked out for each.")]
Scheme = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="The labels: ccxrd (the default 14), chexpert, or a scheme file of your own."),
]
Headings = Annotated[
    str | None, Option(metavar="ja|zh|en", help="Write it for clinicians, with headings and names in this language.")
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no closing line.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]

Command = Callable[..., Any]
#: The exit status of a run that finished, but with more rejects than were allowed.
TOO_MANY_REJECTS = 3


def expanded(command: Command) -> Command:
    """The command with each group's options in place of the parameter that stands for them."""
    own = inspect.signature(command).parameters
    marks = {name: getattr(parameter.annotation, "__metadata__", [None])[0] for name, parameter in own.items()}
    groups = {name: expanded(mark) for name, mark in marks.items() if inspect.isfunction(mark)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def call(**given: Any) -> Any:
        made = {name: groups[name](**{key: given.pop(key) for key in keys}) for name, keys in members.items()}
        return command(**given, **made)

    parameters = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in own.items()
        for member in (members[name].values() if name in members else [parameter])
    ]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__doc__ = command.__doc__
    return call


def _structuring(model: Model = None, vocabulary: Terms = None, language: Language = None) -> "StructureJob":
    from shoken.batch.jobs import StructureJob

    return StructureJob(model, tuple(vocabulary or ()), language)


def _labeling(*, scheme: Scheme = None, job: Annotated["StructureJob", _structuring]) -> "LabelJob":
    from shoken.batch.jobs import LabelJob

    return LabelJob(job.model, job.vocabulary, job.language, scheme)


def _reading(
    encoding: Annotated[
        str | None, Option(metavar="CODEC", help="The input's encoding; otherwise worked out for each file.")
    ] = None,
    text_column: Annotated[str | None, Option(metavar="NAME", help="The column that holds the report.")] = None,
    id_column: Annotated[str | None, Option(metavar="NAME", help="The column that holds the report's id.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=NAME", help="The column for any other field, such as date; repeatable.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The one worksheet to read; otherwise all.")] = None,
    input_format: Annotated[
        str | None, Option(metavar="ENDING", help="Read every input as txt, csv, jsonl, hl7 and so on.")
    ] = None,
    date_order: Annotated[str | None, Option(metavar="ymd|dmy|mdy", help="How to read dates like 01/02/03.")] = None,
) -> "ReadOptions":
    from shoken.formats.readers import ReadOptions

    chosen = {field: name for field, name in (("text", text_column), ("id", id_column)) if name}
    for pair in column or []:
        field, _, name = pair.partition("=")
        if not name:
            raise BadParameter("write it as FIELD=NAME", param_hint="--column")
        chosen[field] = name
    return ReadOptions(encoding=encoding, columns=chosen, sheet=sheet, format=input_format, date_order=date_order)


def _execution(
    workers: Annotated[
        int | None, Option(min=0, metavar="N", help="Worker processes; otherwise one a core. 0 uses none.")
    ] = None,
    engine: Annotated[str, Option(metavar="local|ray", help="Work on this machine, or on a Ray cluster.")] = "local",
) -> "Execution":
    from shoken.batch.parallel import Execution

    return Execution(workers, engine)


Structuring = Annotated["StructureJob", _structuring]
Labeling = Annotated["LabelJob", _labeling]
Reading = Annotated["ReadOptions", _reading]
Workers = Annotated["Execution", _execution]


def _running(
    inputs: Inputs,
    *,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="A .jsonl, .csv, .xlsx, .parquet, .html or .duckdb to write."),
    ] = None,
    headings: Headings = None,
    reading: Reading,
    execution: Workers,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Also write the run's counts, as JSON.")] = None,
    max_rejects: Annotated[
        str | None, Option(metavar="N|P%", help="Exit with status 3 if more reports than this get no result.")
    ] = None,
    quiet: Quiet = False,
) -> Callable[["Job"], None]:
    from shoken.batch.runner import run

    if max_rejects is not None and not re.fullmatch(r"\d+|\d*\.?\d+%", max_rejects):
        raise BadParameter("write a number or a percentage, such as 10 or 0.5%", param_hint="--max-rejects")
    output = None if output == Path("-") else output

    def run_job(job: "Job") -> None:
        if output and output.suffix.lower() == ".duckdb":
            from shoken.store.stored_terms import with_stored_terms

            job = with_stored_terms(job, output)
        with suppress(BrokenPipeError):  # whoever was reading, such as head, has had enough
            result = run(
                job,
                inputs,
                output,
                reading=reading,
                execution=execution,
                summary=summary,
                progress=not quiet,
                headings=headings,
            )
            notable = (
                output
                or result.columns
                or result.rejects
                or result.withdrawn
                or result.unread_statuses
                or result.skipped
                or result.unread_dates
            )
            conclude(result, shown=bool(notable) and not quiet, failed=result.exceeds(max_rejects))

    return run_job


#: Runs a job from the inputs to the output.
Run = Annotated[Callable[["Job"], None], _running]


def conclude(summary: object, *, shown: bool, failed: bool) -> None:
    """A run's closing line and exit status."""
    if shown or failed:
        print(summary, file=sys.stderr)
    if failed:
        raise Exit(TOO_MANY_REJECTS)
