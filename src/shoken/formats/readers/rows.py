"""Table rows as reports: which column is what, and how text columns join."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, cast

from shoken.errors import ShokenError
from shoken.schema.folding import fold
from shoken.schema.records import FIELDS, Record, Span

#: The fields that make up ``text``, in order, and the section of each.
_TEXT_FIELDS = {
    "history": "history",
    "clinical_diagnosis": "history",
    "clinical_description": "history",
    "text": "findings",
    "findings": "findings",
    "impression": "impression",
}
_BODY = ("text", "findings", "impression")


def _key(name: str) -> str:
    return re.sub(r"[-_.]", "", fold(name))


@cache
def _usual_names() -> dict[str, list[str]]:
    data = tomllib.loads((Path(__file__).parents[1] / "data" / "columns.toml").read_text(encoding="utf-8"))
    return {field: [_key(name) for name in names] for field, names in data.items()}


def match_columns(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Field to column name, or nothing when no column holds report text or a chosen one is missing."""
    return _match_columns(tuple(names), tuple(chosen.items()))


@lru_cache(maxsize=64)
def _match_columns(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, str]:
    keys = {_key(name): name for name in reversed(names)}
    if unknown := [field for field, _ in chosen if field not in _usual_names()]:
        raise ShokenError(f"There is no field {unknown[0]!r}; the fields are {', '.join(_usual_names())}.")
    if any(_key(name) not in keys for _, name in chosen):
        return {}
    columns = {field: keys[_key(name)] for field, name in chosen}
    whole_text_chosen = "text" in columns
    for field, usual in _usual_names().items():
        if field not in columns and not (whole_text_chosen and field in _TEXT_FIELDS):
            found = (keys[key] for key in usual if key in keys and keys[key] not in columns.values())
            if name := next(found, None):
                columns[field] = name
    if "text" in columns and "findings" in columns:  # the whole report beside its parts
        del columns["text"]
    return columns if any(field in columns for field in _BODY) else {}


def no_text_column(source: str, chosen: Mapping[str, str]) -> ShokenError:
    # The first row may be a report and not a header, so it is not quoted.
    if chosen:
        return ShokenError(f"{source}: found no header with a text column and {', '.join(chosen.values())}.")
    return ShokenError(
        f"{source}: found no text column (text, findings, impression, 所見, 征象描述, ...). Name it with --text-column."
    )


def report_from_row(row: Mapping[str, Any], columns: Mapping[str, str], number: int) -> Record:
    """The report in one row. ``number`` is its id when the row gives none."""
    cells = {field: _cell(row.get(name)) for field, name in columns.items()}
    name = cells.get("id", "").strip() or cells.get("accession", "").strip()
    report: dict[str, Any] = {"id": name} if name else {"id": str(number), "id_generated": True}
    fields = [field for field in _TEXT_FIELDS if field in cells]
    filled = fields if len(fields) == 1 else [field for field in fields if cells[field].strip()]
    report["text"] = "\n".join(cells[field] for field in filled)
    if any(_TEXT_FIELDS[field] != "findings" for field in filled):
        report["sections"], start = [], 0
        for field in filled:
            report["sections"].append(Span(label=_TEXT_FIELDS[field], start=start, end=start + len(cells[field])))
            start += len(cells[field]) + 1
    report |= {field: value for field in FIELDS if (value := cells.get(field, "").strip())}
    used = set(columns.values())
    if meta := {name: value for name, value in row.items() if name not in used}:
        report["meta"] = meta
    return cast(Record, report)


def reports_from_rows(rows: Iterable[Mapping[str, Any]], chosen: Mapping[str, str], source: str) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        if not (columns := match_columns([str(name) for name in row], chosen)):
            raise no_text_column(source, chosen)
        yield report_from_row(row, columns, number)


def reports_from_cells(rows: Iterable[Sequence[str]], chosen: Mapping[str, str], source: str) -> Iterator[Record]:
    """The reports of a grid of cells whose first row is its header. Empty rows are no reports."""
    rows = iter(rows)
    header = [name.strip() or f"column_{i}" for i, name in enumerate(next(rows), 1)]
    header = [f"{name}_{i + 1}" if name in header[:i] else name for i, name in enumerate(header)]
    filled = (dict(zip(header, row, strict=False)) for row in rows if any(cell.strip() for cell in row))
    return reports_from_rows(filled, chosen, source)


def _cell(value: object) -> str:
    if isinstance(value, float):  # a data frame holds an empty cell as NaN, and then its integers as floats
        return "" if value != value else str(int(value)) if value.is_integer() else str(value)
    return "" if value is None else str(value)
