"""CSV and TSV, with any usual separator."""

import csv
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

from shoken.errors import ColumnError, ShokenError
from shoken.formats.readers.columns import header_score, no_text_column
from shoken.formats.readers.grids import likely_names, reports_from_cells
from shoken.formats.readers.source import MAX_CHARACTERS, Source
from shoken.schema.records import Report

_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 20_000


class _Header(NamedTuple):
    score: tuple[int, int] = (0, 0)
    line: int = 0
    separator: str = ","
    #: Written as ``id, text``, so a space after a separator is not part of the cell.
    spaced: bool = False


def recognises(source: Source) -> bool:
    """A report may start with a heading, so it takes two usual column names, or the user's own, to make a table."""
    if source.options.columns:
        return bool(_find_header(source, alone=True).score[0])
    return _find_header(source, alone=False).score[0] > 1


def read(source: Source) -> Iterator[Report]:
    header = _find_header(source, alone=True)
    if header.score[0]:
        above = [_cells(line, header.separator) for line in source.first_lines[: header.line]]
        yield from reports_from_cells(_rows(source, header), source, count(1), header.separator, above)
    elif "".join(source.first_lines).strip():
        names = likely_names(_cells(line, separator) for line in source.first_lines for separator in _SEPARATORS)
        error = no_text_column(source.name, source.options.columns, names)
        if "\udcff" in "".join(source.first_lines):
            error = ColumnError(
                f"{error} Some bytes did not decode, so you may have to name its --encoding.", (), "encoding"
            )
        raise error


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), [])


def _find_header(source: Source, *, alone: bool) -> _Header:
    """The likeliest header, and the first of equals. With ``alone``, it may be a single name."""
    best, lines = _Header(), [line[:_LONGEST_HEADER] for line in source.first_lines]
    for number, line in enumerate(lines):
        if "。" in line and (best.score[0] or not alone):  # the reports have begun, and may hold headings of their own
            break
        for separator in [s for s in _SEPARATORS if s in line] or _SEPARATORS[:alone]:
            cells = next(csv.reader(lines[number : number + 5], delimiter=separator, skipinitialspace=True))
            if (score := header_score(cells, source.options.columns)) > best.score:
                best = _Header(score, number, separator, f"{separator} " in line)
    return best


def _rows(source: Source, header: _Header) -> Iterator[tuple[str, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    lines = islice(source.lines(), header.line, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=header.spaced, strict=True)
    while True:
        place = f"{source.name}, line {header.line + reader.line_num + 1}"
        try:
            yield place, next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Where this row ends is now a guess, and so is every row after it.
            raise ShokenError(
                f"{place}: a quote in this row is not closed, or one inside a quoted cell is not doubled.",
                "quote",
                place.rpartition(" ")[2],
            ) from None
