"""Report prose in a column or sheet that would be passed over."""

from collections.abc import Mapping
from typing import Any

from shoken.errors import ColumnError
from shoken.formats.readers.columns import TEXT_FIELDS, is_named
from shoken.languages.patterns import compile_pattern, merged_data

_PROSE = compile_pattern("{wording}|{sentence}", merged_data("prose"))
_SHORTEST, _SAMPLE = 5, 2000


def is_prose(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) >= _SHORTEST and bool(_PROSE.search(cell, 0, _SAMPLE))


def check_unread(row: Mapping[str, Any], columns: Mapping[str, str], chosen: Mapping[str, str], place: str) -> None:
    """Stop at prose that is in no column being read, unless the user has said where the report is."""
    if "text" in chosen or "findings" in chosen:
        return
    for name, cell in row.items():
        if is_prose(cell) and name not in columns.values() and not is_named(name, "remarks"):
            rest = "".join(cell.split())  # the whole report may stand beside its parts
            for field in TEXT_FIELDS.keys() & columns:
                rest = rest.replace("".join(str(row.get(columns[field])).split()), "", 1)
            if is_prose(rest):
                read = ", ".join(columns[field] for field in TEXT_FIELDS if field in columns)
                raise ColumnError(
                    f"{place}: the column {name} holds report text, but only {read} would be read. Name the column of "
                    "the findings with --column findings=NAME, or that of the whole report with --text-column NAME.",
                    list(row),
                )
