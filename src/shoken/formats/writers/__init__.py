"""Typed rows to CSV, xlsx or Parquet. A file's ending picks the module whose ``write`` does it."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from shoken.errors import ShokenError
from shoken.formats.atomic import write_atomically
from shoken.formats.record_layout import Columns, Row
from shoken.formats.writers.localised import Wording

TABLE_WRITERS = {".csv": "delimited", ".xlsx": "excel", ".parquet": "parquet"}


def check_headings(path: Path | None) -> None:
    if not path or path.suffix.lower() not in (".xlsx", ".csv"):
        raise ShokenError("Headings in a language are for a table in an .xlsx or .csv file. Name one with -o.")


def write_table(
    path: Path, columns: Columns, rows: Iterable[Row], *, name: str = "table", wording: Wording | None = None
) -> None:
    """Stream rows into a file, which appears only when it is whole. ``name`` names a workbook's sheets."""
    if path.suffix.lower() not in TABLE_WRITERS:
        raise ShokenError(f"{path}: a table's name must end in one of {', '.join(TABLE_WRITERS)}.")
    if wording:
        check_headings(path)
        columns, rows = wording.table(columns, rows)
        name = wording.sheet(name)
    writer = import_module(f"{__name__}.{TABLE_WRITERS[path.suffix.lower()]}")
    with write_atomically(path) as file:
        writer.write(file, columns, rows, name)
