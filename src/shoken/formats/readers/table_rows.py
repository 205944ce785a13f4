"""Table rows as reports: how text columns join, and where the other columns go."""

from collections.abc import Mapping
from typing import Any, cast

from shoken.errors import ShokenError
from shoken.formats.readers.columns import TEXT_FIELDS, match_columns
from shoken.formats.readers.dates import read_date
from shoken.formats.readers.other_formats import markup_of
from shoken.formats.readers.statuses import STATUS_FIELDS, UNREAD_STATUS, read_status
from shoken.schema.editions import WITHDRAWN, withdrawn
from shoken.schema.records import FIELDS, Report, Span

__all__ = ["UNREAD_DATE", "match_columns", "report_from_row"]

#: Where in ``meta`` a date cell goes that is not a date.
UNREAD_DATE = "unread_date"
#: How databases and data frames write an empty cell.
_NULLS = frozenset({"NULL", "null", "(null)", "\\N", "nan", "NaN", "<NA>"})
#: A table that shoken wrote has one of these as its ``status``, beside a ``reason``.
_OWN_STATUSES = frozenset({"ok", "empty", "unsupported_language", "over_limit", "unreadable", "failed"})


def report_from_row(
    row: Mapping[str, Any], columns: Mapping[str, str], number: int, date_order: str | None = None, place: str = ""
) -> Report:
    """The report in one row. ``number`` is its id when the row gives none, and ``place`` names it in an error."""
    cells = {field: _cell(row.get(name)) for field, name in columns.items()}
    name = _bare(cells.get("id", "")) or _bare(cells.get("accession", ""))
    report: dict[str, Any] = {"id": name} if name else {"id": str(number), "id_generated": True}
    fields = [field for field in TEXT_FIELDS if field in cells]
    for field in fields if "text" in cells else ():  # a whole text may open with the history that stands beside it
        if TEXT_FIELDS[field] == "history" and cells[field].strip():
            cells["text"] = cells["text"].removeprefix(cells[field] + "\n")
    filled = fields if len(fields) == 1 else [field for field in fields if cells[field].strip()]
    report["text"] = "\n".join(cells[field] for field in filled)
    if any(TEXT_FIELDS[field] != "findings" for field in filled):
        report["sections"], start = [], 0
        for field in filled:
            report["sections"].append(Span(label=TEXT_FIELDS[field], start=start, end=start + len(cells[field])))
            start += len(cells[field]) + 1
    report |= {field: value for field in FIELDS if field in cells and (value := _bare(cells[field]))}
    used = {name for field, name in columns.items() if field not in STATUS_FIELDS or name == "report_status"}
    meta = {name: value for name, value in row.items() if name not in used}
    if "date" in report:
        try:
            moment = read_date(report["date"], date_order)
        except ShokenError as error:
            raise ShokenError(f"{place or f'Row {number}'}: {error}", error.cause, *error.parameters) from None
        if moment is None:
            meta[UNREAD_DATE] = report.pop("date")
        else:
            report["date"] = moment[0]
            if moment[1]:
                meta.setdefault("time", moment[1])
    written = report.pop("report_status", None)
    if status := read_status(cells):
        report["report_status"] = status
    elif written and not (written in _OWN_STATUSES and "reason" in row):
        meta[UNREAD_STATUS] = written
    if row.get("status") == "unreadable" and isinstance(row.get("reason"), str):
        report |= {"status": "unreadable", "reason": row["reason"]}
    elif markup := next(filter(None, (markup_of(cells[field]) for field in filled)), None):
        reason = f"{place or f'Row {number}'}: the text is {markup}; export the reports as plain text"
        report |= {"status": "unreadable", "reason": reason}
    if meta:
        report["meta"] = meta
    return cast(Report, withdrawn(report) if status == WITHDRAWN else report)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return "" if value in _NULLS else value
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
