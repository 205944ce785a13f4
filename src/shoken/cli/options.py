"""Options that several commands share."""

import inspect
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option

if TYPE_CHECKING:
    from shoken.batch.jobs import Job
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
Encoding = Annotated[
    str | None, Option(metavar="CODEC", help="The input's encoding; otherwise worked out for each file.")
]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the report.")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the report's id.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=NAME", help="The column for any other field, such as date=taken; repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]

Command = Callable[..., Any]
#: The exit status of a run that finished, but with more rejects than were allowed.
TOO_MANY_REJECTS = 3


def shared(**groups: Command) -> Callable[[Command], Command]:
    """Let a command take a group of options as one argument.

    With ``@shared(reading=read_options)``, the options of `read_options` stand where the command's parameter
    ``reading`` does, and the command is given what `read_options` makes of them.
    """

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        def expanded(**given: Any) -> Any:
            made = {name: groups[name](**{key: given.pop(key) for key in keys}) for name, keys in members.items()}
            return command(**given, **made)

        parameters = [
            member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for member in (members[name].values() if name in members else [own])
        ]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        expanded.__doc__ = command.__doc__
        return expanded

    return decorate


def read_options(
    encoding: Encoding = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    columns: Columns = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The one worksheet to read; otherwise all.")] = None,
    input_format: Annotated[
        str | None, Option(metavar="ENDING", help="Read every input as txt, csv, jsonl, hl7 and so on.")
    ] = None,
    date_order: Annotated[str | None, Option(metavar="ymd|dmy|mdy", help="How to read dates like 01/02/03.")] = None,
) -> "ReadOptions":
    from shoken.formats.readers import ReadOptions

    chosen = {field: name for field, name in (("text", text_column), ("id", id_column)) if name}
    for pair in columns or []:
        field, _, name = pair.partition("=")
        if not name:
            raise BadParameter("write it as FIELD=NAME", param_hint="--column")
        chosen[field] = name
    return ReadOptions(encoding=encoding, columns=chosen, sheet=sheet, format=input_format, date_order=date_order)


def execution_options(
    workers: Annotated[
        int | None, Option(min=0, metavar="N", help="Worker processes; otherwise one a core. 0 uses none.")
    ] = None,
    engine: Annotated[str, Option(metavar="local|ray", help="Work on this machine, or on a Ray cluster.")] = "local",
) -> "Execution":
    from shoken.batch.parallel import Execution

    return Execution(workers, engine)


def job_command(make_job: Callable[..., "Job"]) -> Command:
    """Make a function from a job's own options to the job into a whole command, with inputs, outputs and the rest."""

    def command(
        inputs: Inputs,
        *,
        output: Annotated[
            Path | None,
            Option("--output", "-o", metavar="OUT", help="A .jsonl, .csv, .xlsx, .parquet, .html or .duckdb to write."),
        ] = None,
        job: "Job",
        reading: "ReadOptions",
        execution: "Execution",
        summary: Annotated[Path | None, Option(metavar="FILE", help="Also write the run's counts, as JSON.")] = None,
        max_rejects: Annotated[
            str | None, Option(metavar="N|P%", help="Exit with status 3 if more reports than this get no result.")
        ] = None,
        quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress and no closing line.")] = False,
    ) -> None:
        from shoken.batch.runner import run

        if max_rejects is not None and not re.fullmatch(r"\d+|\d*\.?\d+%", max_rejects):
            raise BadParameter("write a number or a percentage, such as 10 or 0.5%", param_hint="--max-rejects")
        output = None if output == Path("-") else output
        try:
            result = run(job, inputs, output, reading=reading, execution=execution, summary=summary, progress=not quiet)
        except BrokenPipeError:  # whoever was reading, such as head, has had enough
            return
        too_many = result.exceeds(max_rejects)
        if too_many or (not quiet and (output or result.rejects or result.skipped or result.unread_dates)):
            print(result, file=sys.stderr)
        if too_many:
            raise Exit(TOO_MANY_REJECTS)

    command.__doc__ = make_job.__doc__
    return shared(job=make_job, reading=read_options, execution=execution_options)(command)
