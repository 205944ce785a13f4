"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

if TYPE_CHECKING:
    from shoken.formats.readers import ReadOptions

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Text files, tables, folders of them, or - for standard input.")
]
Model = Annotated[str | None, Option(metavar="FOLDER", help="A model folder to use in place of the shipped model.")]
Terms = Annotated[
    list[Path] | None, Option("--vocabulary", exists=True, dir_okay=False, help="A file of your own terms; repeatable.")
]
Language = Annotated[str | None, Option(metavar="ja|zh", help="The reports' language; otherwise worked out for each.")]
Encoding = Annotated[
    str | None, Option(metavar="CODEC", help="The input's encoding; otherwise worked out for each file.")
]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the report.")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the report's id.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=NAME", help="The column for any other field, such as date=撮影日; repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]


def read_options(
    encoding: str | None, text_column: str | None, id_column: str | None, columns: list[str] | None
) -> "ReadOptions":
    from shoken.formats.readers import ReadOptions

    chosen = {field: name for field, name in (("text", text_column), ("id", id_column)) if name}
    for pair in columns or []:
        field, _, name = pair.partition("=")
        if not name:
            raise BadParameter("write it as FIELD=NAME", param_hint="--column")
        chosen[field] = name
    return ReadOptions(encoding=encoding, columns=chosen)
