"""Reports from a grid of cells, such as a CSV file or a worksheet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, zip_longest

from shoken.errors import ShokenError
from shoken.formats.readers.columns import BODY, TEXT_FIELDS, header_score, is_usual, match_columns
from shoken.formats.readers.prose import check_unread, holds_reports, is_prose
from shoken.formats.readers.source import Source, unreadable
from shoken.formats.readers.table_rows import report_from_row
from shoken.languages.sentences import STOP
from shoken.schema.records import Report

Line = tuple[str, Sequence[str]]
#: The fields without which a row is not its report.
_NEEDED = (*TEXT_FIELDS, "id", "accession", "patient_id")


class NoValue(str):
    """A cell that holds an error, or a formula that was saved without its result."""


def likely_names(rows: Iterable[Sequence[str]]) -> list[str]:
    """The columns to offer when no header is known: the first of the fullest rows that hold no prose."""
    named = ([cell.strip() for cell in row if cell.strip()] for row in rows if not any(map(is_prose, row)))
    return max(named, key=len, default=[])


def reports_from_cells(
    rows: Iterable[Line],
    source: Source,
    numbers: Iterator[int],
    separator: str = "\t",
    above: Sequence[Sequence[str]] = (),
) -> Iterator[Report]:
    """The reports of a grid whose first row is its header. Each row comes with the words for its place.

    Empty rows and repeats of the header are no reports. A row that does not fit the header is an unreadable one, and
    so are lines that could as well be one row: none is ever joined to another. Rows under another header, as where
    files have been put end to end, are read by that.
    """
    rows, chosen = iter(rows), source.options.columns
    place, top = first = next(rows)
    # Sorting a table with its header leaves reports above that. A title or a note fills fewer cells.
    if holds_reports("", (row for row in above if sum(map(bool, row)) > max(1, sum(map(bool, top)) / 2))):
        raise ShokenError(f"{place}: there are reports above this header. Move it to the top.")
    texts, tables, seen = set(map(match_columns(top, chosen).get, BODY)), 0, 0

    def table(line: Line) -> int:
        nonlocal top, tables, seen
        cells, seen = line[1], seen + 1
        if seen > 2 and not texts.isdisjoint(cells) and cells != top and header_score(cells, chosen)[0] > 1:
            top, tables, seen = cells, tables + 1, 1
        return tables

    for number, lines in groupby(chain([first], rows), table):
        yield from _table(lines, source, numbers, separator, above[-1] if above and not number else ())


def _table(
    rows: Iterable[Line], source: Source, numbers: Iterator[int], separator: str, above: Sequence[str]
) -> Iterator[Report]:
    rows, options = iter(rows), source.options
    top, below = list(next(rows)[1]), list(islice(rows, 1))
    headers, written = [top, list(above)], _stacked(above, top, options.columns) or top
    if below and (both := _stacked(written, below[0][1], options.columns)):
        headers, written = [*headers, list(below.pop()[1])], both
    header = [name.strip() or f"column_{i}" for i, name in enumerate(written, 1)]
    header = [f"{name}_{i + 1}" if name in header[:i] else name for i, name in enumerate(header)]
    unnamed = {name for name, cell in zip(header, written, strict=True) if not cell.strip()}
    columns = match_columns(header, options.columns)
    source.note_columns([name for name in header if name not in unnamed], columns)
    needed = [columns[field] for field in _NEEDED if field in columns]
    body = min(header.index(columns[field]) for field in BODY if field in columns)
    # The cells before the text are in their places whatever has gone wrong with it.
    leading = {field: name for field, name in columns.items() if name in header[:body] and field != "date"}

    ids = [columns[field] for field in _NEEDED if field in columns and field not in TEXT_FIELDS]
    texts = {header.index(name) for field, name in columns.items() if field in TEXT_FIELDS}
    for lines in _possible_rows(_filled(chain(below, rows), headers), len(header), texts):
        for place, cells in lines:
            cells, number = [separator.join(cells)] if len(header) == 1 else cells, next(numbers)
            row = {name: cell for name, cell in zip(header, cells, strict=False) if cell or name not in unnamed}
            if not body < len(cells) <= len(header):
                problem = f"has {len(cells)} cells and the header {len(header)}"
            elif len(lines) > 1:
                problem = "and the line beside it may be one row"
            elif any(is_prose(row.get(name)) for name in ids):
                problem = "has a sentence as an id, so its cells are not under their header"
            else:
                check_unread(row, columns, options.columns, place)
                blank = [name for name in needed if isinstance(row.get(name), NoValue)]
                report = report_from_row(row | dict.fromkeys(blank), columns, number, options.date_order, place)
                if blank:
                    report["status"] = "unreadable"
                    report["reason"] = (
                        f"{place}: {blank[0]} holds an error or a formula with no saved value; "
                        "calculate and save the workbook in Excel"
                    )
                yield report
                continue
            report = unreadable(number, separator.join(cells), f"{place} {problem}; a cell may be missing its quotes")
            if len(cells) > body:
                known = report_from_row({name: row.get(name) for name in leading.values()}, leading, number)
                known.pop("sections", None)
                report = {**known, "status": report["status"], "reason": report["reason"], "text": report["text"]}
            yield report


def _stacked(upper: Sequence[str], lower: Sequence[str], chosen: Mapping[str, str]) -> list[str] | None:
    """The names of a header of two rows, if these are one: the lower names a text column, and both say no less."""
    names, group = [], ""
    for up, low in zip_longest(upper, lower, fillvalue=""):
        group = up.strip() or group  # "ID" under "Patient" is the patient's
        names.append(group + low if low.strip() and is_usual(group + low) else low if low.strip() else up)
    fields, own = header_score(names, chosen)[0], header_score(lower, {})[0]
    is_header = own and not any(map(is_prose, lower)) and fields >= max(2, header_score(upper, chosen)[0])
    return names if is_header and (fields > own or header_score(upper, chosen)[0]) else None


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


def _filled(rows: Iterator[Line], headers: list[list[str]]) -> Iterator[Line]:
    for place, cells in rows:
        if "".join(cells).strip().strip("\x1a\0") and [cells[0].lstrip("\ufeff"), *cells[1:]] not in headers:
            yield place, cells
