"""Table rows as reports: how text columns join, and where the other columns go."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from shoken.errors import ShokenError
from shoken.formats.readers.columns import BODY, TEXT_FIELDS, match_columns
from shoken.formats.readers.dates import read_date
from shoken.formats.readers.options import ReadOptions
from shoken.formats.readers.source import unreadable
from shoken.schema.records import FIELDS, Record, Span

__all__ = ["UNREAD_DATE", "match_columns", "report_from_row", "reports_from_cells"]

#: Where in ``meta`` a date cell goes that is not a date.
UNREAD_DATE = "unread_date"


def report_from_row(
    row: Mapping[str, Any], columns: Mapping[str, str], number: int, date_order: str | None = None, place: str = ""
) -> Record:
    """The report in one row. ``number`` is its id when the row gives none, and ``place`` names it in an error."""
    cells = {field: _cell(row.get(name)) for field, name in columns.items()}
    name = _bare(cells.get("id", "")) or _bare(cells.get("accession", ""))
    report: dict[str, Any] = {"id": name} if name else {"id": str(number), "id_generated": True}
    fields = [field for field in TEXT_FIELDS if field in cells]
    filled = fields if len(fields) == 1 else [field for field in fields if cells[field].strip()]
    report["text"] = "\n".join(cells[field] for field in filled)
    if any(TEXT_FIELDS[field] != "findings" for field in filled):
        report["sections"], start = [], 0
        for field in filled:
            report["sections"].append(Span(label=TEXT_FIELDS[field], start=start, end=start + len(cells[field])))
            start += len(cells[field]) + 1
    report |= {field: value for field in FIELDS if field in cells and (value := _bare(cells[field]))}
    used = set(columns.values())
    meta = {name: value for name, value in row.items() if name not in used}
    if "date" in report:
        try:
            moment = read_date(report["date"], date_order)
        except ShokenError as error:
            raise ShokenError(f"{place or f'Row {number}'}: {error}") from None
        if moment is None:
            meta[UNREAD_DATE] = report.pop("date")
        else:
            report["date"] = moment[0]
            if moment[1]:
                meta.setdefault("time", moment[1])
    if meta:
        report["meta"] = meta
    return cast(Record, report)


def reports_from_cells(
    rows: Iterable[tuple[str, Sequence[str]]], options: ReadOptions, numbers: Iterator[int], separator: str = "\t"
) -> Iterator[Record]:
    """The reports of a grid whose first row is its header. Each row comes with the words for its place.

    Empty rows and repeats of the header are no reports. A row that does not fit the header is an unreadable one.
    """
    rows = iter(rows)
    first = next(rows)[1]
    header = [name.strip() or f"column_{i}" for i, name in enumerate(first, 1)]
    header = [f"{name}_{i + 1}" if name in header[:i] else name for i, name in enumerate(header)]
    unnamed = [name for name, written in zip(header, first, strict=True) if not written.strip()]
    columns = match_columns(header, options.columns)
    body = min(header.index(columns[field]) for field in BODY if field in columns)
    for place, cells in rows:
        if not "".join(cells).strip().strip("\x1a\0") or (
            cells[-1] == first[-1] and [cells[0].lstrip("\ufeff"), *cells[1:]] == list(first)
        ):
            continue
        if len(header) == 1:
            cells = [separator.join(cells)]
        row = dict(zip(header, cells, strict=False))
        for name in unnamed:
            if not row.get(name):
                row.pop(name, None)
        if len(cells) > body and not "".join(cells[len(header) :]).strip():
            yield report_from_row(row, columns, next(numbers), options.date_order, place)
            continue
        reason = f"{place} has {len(cells)} cells and the header {len(header)}; a cell may be missing its quotes"
        report = unreadable(next(numbers), separator.join(cells), reason)
        if len(cells) > body:  # the cells before the text are still in their places
            known = {field: name for field, name in columns.items() if name in header[:body] and field != "date"}
            before = report_from_row({name: row[name] for name in known.values()}, known, int(report["id"]))
            before.pop("sections", None)
            report = {**before, "status": "unreadable", "reason": reason, "text": report["text"]}
        yield report


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):  # a data frame holds an empty cell as NaN, and then its integers as floats
        return "" if value != value else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, list):
        return "\n".join(map(_cell, value))
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return "" if value is None else str(value)


def _bare(cell: str) -> str:
    """Without the ``="..."`` by which an export keeps Excel from dropping leading zeros."""
    cell = cell.strip()
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell
