"""Reports from a grid of cells, such as a CSV file or a worksheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from shoken.formats.readers.columns import BODY, match_columns
from shoken.formats.readers.options import ReadOptions
from shoken.formats.readers.rows import report_from_row
from shoken.formats.readers.source import unreadable
from shoken.schema.records import Record

Line = tuple[str, Sequence[str]]

_LONGEST_FOOTER = 50
#: What no whole text ends with, and what no footer starts with.
_BREAKS_OFF = re.compile(r"[はがをに、，]\Z")
_CARRIES_ON = re.compile(r"[はがをにもの、，]|認め|みとめ|[見み]られ|指摘でき|な[しい]|あり|疑[いわ]")


def reports_from_cells(
    rows: Iterable[Line], options: ReadOptions, numbers: Iterator[int], separator: str = "\t"
) -> Iterator[Record]:
    """The reports of a grid whose first row is its header. Each row comes with the words for its place.

    Empty rows and repeats of the header are no reports. A row that does not fit the header is an unreadable one.
    """
    rows = iter(rows)
    written = list(next(rows)[1])
    header = [name.strip() or f"column_{i}" for i, name in enumerate(written, 1)]
    header = [f"{name}_{i + 1}" if name in header[:i] else name for i, name in enumerate(header)]
    unnamed = {name for name, cell in zip(header, written, strict=True) if not cell.strip()}
    columns = match_columns(header, options.columns)
    body = sorted(header.index(columns[field]) for field in BODY if field in columns)
    # The cells before the text are in their places whatever has gone wrong with it.
    leading = {field: name for field, name in columns.items() if name in header[: body[0]] and field != "date"}

    def fault(cells: Sequence[str], stub: Sequence[str], closing: bool) -> str | None:
        if len(cells) <= body[0] or "".join(cells[len(header) :]).strip():
            return f"has {len(cells)} cells and the header {len(header)}"
        rest, text = "".join(stub).strip(), cells[-1].rstrip()
        if len(cells) - 1 not in body or not any(map(str.isalnum, rest)):
            return None
        if closing:  # the stub is a footer, unless a sentence plainly runs into it
            cut = bool(_BREAKS_OFF.match(text[-1:]) or (_CARRIES_ON.match(rest) and text[-1:].isalnum()))
        else:
            cut = len(cells) < len(header) or not text.endswith(("。", "．", "."))
        return "seems to go on in the next line" if cut else None

    lines = _rejoined(_filled(rows, written), len(header), body)
    for (place, cells), stub, closing in _with_stubs(lines, body[0]):
        cells = [separator.join(cells)] if len(header) == 1 else cells
        row = {name: cell for name, cell in zip(header, cells, strict=False) if cell or name not in unnamed}
        if (problem := fault(cells, stub, closing)) is None:
            yield report_from_row(row, columns, next(numbers), options.date_order, place)
            continue
        number = next(numbers)
        report = unreadable(number, separator.join(cells), f"{place} {problem}; a cell may be missing its quotes")
        if len(cells) > body[0]:
            known = report_from_row({name: row.get(name) for name in leading.values()}, leading, number)
            known.pop("sections", None)
            report = {**known, "status": report["status"], "reason": report["reason"], "text": report["text"]}
        yield report


def _rejoined(rows: Iterable[Line], width: int, body: Sequence[int]) -> Iterator[Line]:
    """Two short rows as one, where an unquoted line break plainly cut a text that other columns follow."""
    held: Line | None = None
    for place, cells in rows:
        if held and len(cells) > 1 and len(held[1]) + len(cells) - 1 == width:
            *before, text = held[1]
            if _BREAKS_OFF.search(text) or _CARRIES_ON.match(cells[0]) or "。" in cells[0]:
                place, cells, held = held[0], [*before, f"{text}\n{cells[0]}", *cells[1:]], None
        if held:
            yield held
        held = (place, cells) if len(cells) < width and len(cells) - 1 in body else None
        if not held:
            yield place, cells
    if held:
        yield held


def _with_stubs(rows: Iterable[Line], short: int) -> Iterator[tuple[Line, Sequence[str], bool]]:
    """Each row, the next one if that is a stub of at most ``short`` cells, and whether nothing but stubs follows."""
    held: list[Line] = []

    def release(closing: bool) -> Iterator[tuple[Line, Sequence[str], bool]]:
        for row, (_, stub) in pairwise([*held, ("", ())]):
            yield row, stub, closing
        held.clear()

    for row in rows:
        if len(row[1]) > short or len(held) > _LONGEST_FOOTER:
            yield from release(False)
        held.append(row)
    yield from release(True)


def _filled(rows: Iterator[Line], header: list[str]) -> Iterator[Line]:
    for place, cells in rows:
        if "".join(cells).strip().strip("\x1a\0") and [cells[0].lstrip("\ufeff"), *cells[1:]] != header:
            yield place, cells
