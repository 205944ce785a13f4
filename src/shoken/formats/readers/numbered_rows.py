"""A report that a table spreads over numbered rows."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from shoken.errors import ShokenError
from shoken.formats.readers.columns import is_named
from shoken.schema.records import FIELDS, SECTIONS, Report, Span


def join_numbered_rows(rows: Iterable[Report]) -> Iterator[Report]:
    """Neighbouring rows are one report when they have one id, facts that agree, and line numbers that differ.

    The id may be given on the first line alone, and a report may go on in the next file.
    """
    held: dict[int, Report] = {}
    seen: set[int] = set()
    for row in rows:
        number = _number(row)
        if held and number is not None and _continues(row, number, held):
            held[number] = row
            continue
        if held:
            yield _joined(held)
            held = {}
        if number is None or row.get("id_generated"):
            yield row
            continue
        source = row.get("source", "The table")
        key = hash((source, row["id"], *map(row.get, FIELDS)))
        if number > 1 and key in seen:
            raise ShokenError(
                f"{source}: the numbered rows of report {row['id']} are apart. Sort the table by id.",
                "rows_apart",
                row["id"],
            )
        seen.add(key)
        held[number] = row
    if held:
        yield _joined(held)


def _number(row: Report) -> int | None:
    cells = (str(cell).strip() for name, cell in row.get("meta", {}).items() if is_named(name, "line_number"))
    cell = next(cells, "").removesuffix(".0")
    return int(cell) if cell.isdecimal() and len(cell) < 10 else None


def _continues(row: Report, number: int, held: dict[int, Report]) -> bool:
    (start, first), last = next(iter(held.items())), next(reversed(held))
    if row.get("id_generated") or row.get("source") != held[last].get("source"):
        named = start <= 1 and number == last + 1 and (row.get("id_generated") or row["id"] == first["id"])
    else:
        named = number not in held and row["id"] == first["id"]
    return bool(named) and all(row.get(field) in (None, first.get(field)) for field in FIELDS)


def _joined(numbered: dict[int, Report]) -> Report:
    rows = [numbered[number] for number in sorted(numbered)]
    if len(rows) == 1:
        return rows[0]
    lines: dict[str, list[str]] = {label: [] for label in SECTIONS}
    report: dict[str, Any] = {}
    meta: dict[str, dict[str, Any]] = {}
    for row in rows:
        report |= {name: value for name, value in row.items() if name not in report and name != "id_generated"}
        for span in row.get("sections") or [Span(label="findings", start=0, end=len(row["text"]))]:
            lines[span["label"]].append(row["text"][span["start"] : span["end"]])
        for name, cell in row["meta"].items():
            meta.setdefault(name, {})[str(cell)] = cell
    # An export repeats on every row what it does not spread over them.
    texts = {label: "\n".join(own[:1] if len(set(own)) == 1 else own) for label, own in lines.items() if any(own)}
    report["text"] = "\n".join(texts.values())
    report["meta"] = {name: "\n".join(own) if len(own) > 1 else own.popitem()[1] for name, own in meta.items()}
    if "sections" in report:
        report["sections"], start = [], 0
        for label, text in texts.items():
            report["sections"].append(Span(label=label, start=start, end=start + len(text)))
            start += len(text) + 1
    return cast(Report, report)
