"""Reports from a grid of cells, such as a CSV file or a worksheet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from shoken.formats.readers.columns import BODY, match_columns
from shoken.formats.readers.options import ReadOptions
from shoken.formats.readers.rows import report_from_row
from shoken.formats.readers.source import unreadable
from shoken.schema.records import Record


def reports_from_cells(
    rows: Iterable[tuple[str, Sequence[str]]], options: ReadOptions, numbers: Iterator[int], separator: str = "\t"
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

    def fault(cells: Sequence[str], following: Sequence[str]) -> str | None:
        if len(cells) <= body[0] or "".join(cells[len(header) :]).strip():
            return f"has {len(cells)} cells and the header {len(header)}"
        # The stub after it is the rest of this row's text, unless this row looks whole and the stub may be a footer.
        cut = 0 < len(following) <= body[0] and len(cells) - 1 in body
        if cut and (len(cells) < len(header) or not cells[-1].rstrip().endswith(("。", "．", "."))):
            return "seems to go on in the next line"
        return None

    for (place, cells), (_, following) in pairwise(chain(_filled(rows, written), [("", [])])):
        cells = [separator.join(cells)] if len(header) == 1 else cells
        row = {name: cell for name, cell in zip(header, cells, strict=False) if cell or name not in unnamed}
        if (problem := fault(cells, following)) is None:
            yield report_from_row(row, columns, next(numbers), options.date_order, place)
            continue
        number = next(numbers)
        report = unreadable(number, separator.join(cells), f"{place} {problem}; a cell may be missing its quotes")
        if len(cells) > body[0]:
            known = report_from_row({name: row.get(name) for name in leading.values()}, leading, number)
            known.pop("sections", None)
            report = {**known, "status": report["status"], "reason": report["reason"], "text": report["text"]}
        yield report


def _filled(rows: Iterator[tuple[str, Sequence[str]]], header: list[str]) -> Iterator[tuple[str, Sequence[str]]]:
    for place, cells in rows:
        if "".join(cells).strip().strip("\x1a\0") and [cells[0].lstrip("\ufeff"), *cells[1:]] != header:
            yield place, cells
