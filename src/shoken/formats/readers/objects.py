"""Reports from Python and JSON values."""

from collections.abc import Mapping
from typing import Any

from shoken.formats.readers.options import ReadOptions
from shoken.formats.readers.rows import match_columns, no_text_column, report_from_row
from shoken.schema.records import Record


def report_from_object(item: Any, options: ReadOptions, number: int) -> Record:
    if not isinstance(item, Mapping):
        return {"id": str(number), "id_generated": True, "text": item if isinstance(item, str) else ""}
    if not (columns := match_columns(list(item), options.columns)):
        raise no_text_column(f"Row {number}", options.columns)
    return report_from_row(item, columns, number)
