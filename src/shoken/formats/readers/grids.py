"""Reports from a grid of cells, such as a CSV file or a worksheet."""

from collections.abc import Iterable, Iterator, Sequence

from shoken.formats.readers.columns import BODY, TEXT_FIELDS, match_columns
from shoken.formats.readers.read_options import ReadOptions
from shoken.formats.readers.source import unreadable
from shoken.formats.readers.table_rows import report_from_row
from shoken.languages.sentences import STOP
from shoken.schema.records import Report

Line = tuple[str, Sequence[str]]


def reports_from_cells(
    rows: Iterable[Line], options: ReadOptions, numbers: Iterator[int], separator: str = "\t"
) -> Iterator[Report]:
    """The reports of a grid whose first row is its header. Each row comes with the words for its place.

    Empty rows and repeats of the header are no reports. A row that does not fit the header is an unreadable one, and
    so are lines that could as well be one row: none is ever joined to another.
    """
    rows = iter(rows)
    written = list(next(rows)[1])
    header = [name.strip() or f"column_{i}" for i, name in enumerate(written, 1)]
    header = [f"{name}_{i + 1}" if name in header[:i] else name for i, name in enumerate(header)]
    unnamed = {name for name, cell in zip(header, written, strict=True) if not cell.strip()}
    columns = match_columns(header, options.columns)
    body = min(header.index(columns[field]) for field in BODY if field in columns)
    # The cells before the text are in their places whatever has gone wrong with it.
    leading = {field: name for field, name in columns.items() if name in header[:body] and field != "date"}

    texts = {header.index(name) for field, name in columns.items() if field in TEXT_FIELDS}
    for lines in _possible_rows(_filled(rows, written), len(header), texts):
        for place, cells in lines:
            cells, number = [separator.join(cells)] if len(header) == 1 else cells, next(numbers)
            row = {name: cell for name, cell in zip(header, cells, strict=False) if cell or name not in unnamed}
            if not body < len(cells) <= len(header):
                problem = f"has {len(cells)} cells and the header {len(header)}"
            elif len(lines) > 1:
                problem = "and the line beside it may be one row"
            else:
                yield report_from_row(row, columns, number, options.date_order, place)
                continue
            report = unreadable(number, separator.join(cells), f"{place} {problem}; a cell may be missing its quotes")
            if len(cells) > body:
                known = report_from_row({name: row.get(name) for name in leading.values()}, leading, number)
                known.pop("sections", None)
                report = {**known, "status": report["status"], "reason": report["reason"], "text": report["text"]}
            yield report


def _possible_rows(lines: Iterable[Line], width: int, texts: set[int]) -> Iterator[list[Line]]:
    """Each line alone, or with those whose cells would also fit as the rest of it, after an unquoted line break."""
    held: list[Line] = []
    filled = 0
    for line in lines:
        open_ended = width > 1 and (1 < filled < width or filled - 1 in texts)
        has_words = len(held) > 1 or any(map(str.isalnum, "".join(line[1])))
        if held and not (open_ended and has_words and filled + len(line[1]) - 1 <= width):
            yield held
            held = []
        filled = filled + len(line[1]) - 1 if held else len(line[1])
        held.append(line)
    # Under a last row that is complete and has its full stop, lines without one are a footer.
    stopped = [bool(STOP.fullmatch(cells[-1].rstrip()[-1:])) for _, cells in held]
    footer = held and len(held[0][1]) == width and stopped[0] and not any(stopped[1:])
    yield from ([line] for line in held) if footer else [held]


def _filled(rows: Iterator[Line], header: list[str]) -> Iterator[Line]:
    for place, cells in rows:
        if "".join(cells).strip().strip("\x1a\0") and [cells[0].lstrip("\ufeff"), *cells[1:]] != header:
            yield place, cells
