"""What a report says once for many numbers: in a column's heading, or in a key to its brackets or its unit."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.lengths import length_units, read_length

_LINE = re.compile(r"[^\r\n]+")
#: The strongest separator in a heading line is that of its table.
_SEPARATORS = tuple(map(re.compile, (r"[|｜│]", r"\t", r"[ \u3000]*\u3000[ \u3000]*| {2,}")))
_SEPARATED = re.compile(r"[|｜│\t\u3000]|  ")
_SPACES = " \u3000"
_LONGEST_HEADING = 32
#: How many characters before a bracket the length that it follows may start.
_BRACKET_REACH = 24
#: How many characters from a number its unit may be given.
_UNIT_REACH = 1000
_PAIR = re.compile(r"(?<![^\s(:\[])([^\s()/:\[\]]{2,10}) ?/ ?([^\s()/:\[\]]{2,10})")
_FIRST, _SECOND = re.compile(r" ?/ ?\d"), re.compile(r"[\dm] ?/ ?$")
_SIZE = re.compile(r"[\d.]+(?:[mc]m)?(?:[×x*][\d.]+(?:[mc]m)?)*")
_OTHER_UNIT = re.compile(r"\([a-z%/\d]+\)")


class _Cell(NamedTuple):
    start: int
    end: int
    #: Its column's folded heading, and whether that names one of several studies.
    heading: str
    is_study: bool


class Columns:
    def __init__(self, text: str, plain: str, is_time: Callable[[str], bool]) -> None:
        """``is_time`` tells whether folded words name an earlier study."""
        self._plain, self._is_time = plain, is_time
        self._cells: list[_Cell] = []
        headings: list[tuple[str, bool]] = []
        separator = _SEPARATORS[0]
        for line in _LINE.finditer(text) if _SEPARATED.search(text) else ():
            own = next((pattern for pattern in _SEPARATORS if pattern.search(line[0].strip())), None)
            if own and (named := self._headings([text[a:b] for a, b in _cells(line, own)], first=not headings)):
                headings, separator = named, own
            elif own is not separator:
                headings = []
            else:
                self._cells += _row(text, _cells(line, own), headings)

    def study(self, start: int, end: int) -> str | None:
        """The folded name of the study that a size is of, by its column, its place in a pair, or its bracket."""
        if (cell := self._cell(end - 1)) and cell.is_study:
            return cell.heading
        if "/" in self._plain[max(start - 2, 0) : end + 2] and self._pair_key:
            if _SECOND.search(self._plain, max(start - 6, 0), start):
                return self._pair_key[1]
            if _FIRST.match(self._plain, end):
                return self._pair_key[0]
        key = self._bracket_key if self._plain[max(start - 2, 0) : start].rstrip().endswith("(") else None
        return (
            key
            if key and cue("length_before_bracket").search(self._plain, max(start - _BRACKET_REACH, 0), start)
            else None
        )

    def unit(self, at: int) -> str:
        """The unit of length for a bare number: its column's, or the last that stands with no number, or the next."""
        if not self._units:
            return ""
        if cell := self._cell(at):
            if own := _lone_unit().search(cell.heading):
                return own[0]
            if not cell.is_study and _OTHER_UNIT.search(cell.heading):
                return ""
        start, unit = self._units[max(bisect_right(self._units, (at,)) - 1, 0)]
        return unit if abs(start - at) <= _UNIT_REACH else ""

    def title(self, at: int) -> str:
        """The folded heading of an offset's column, if it has one."""
        return cell.heading if (cell := self._cell(at)) else ""

    @cached_property
    def _units(self) -> list[tuple[int, str]]:
        return [(match.start(), match[0]) for match in _lone_unit().finditer(self._plain)]

    @cached_property
    def _bracket_key(self) -> str | None:
        said = (fold(match[0]) for match in cue("in_brackets").finditer(self._plain))
        keys = (words[:end] for words in said for end in range(2, len(words) + 1))  # the time, without what follows it
        return next(filter(self._is_time, keys), None)

    @cached_property
    def _pair_key(self) -> list[str]:
        """The studies that sizes on the two sides of a slash are of."""
        pairs = (self._headings(list(match.groups()), first=False) for match in _PAIR.finditer(self._plain))
        return [heading for heading, _ in next(filter(None, pairs), [])]

    def _cell(self, offset: int) -> _Cell | None:
        at = bisect_right(self._cells, (offset + 1,))
        return self._cells[at - 1] if at and offset < self._cells[at - 1].end else None

    def _headings(self, cells: list[str], *, first: bool) -> list[tuple[str, bool]]:
        """Each cell, and whether it names a study; nothing unless the line compares studies or opens a table."""
        keys = list(map(fold, cells))
        if any(len(key) > _LONGEST_HEADING or read_length(key).current for key in keys):
            return []
        studies = {key for key in keys if self._is_time(key) or cue("now").search(key)}
        # PET beside CT is one study.
        ordered = any(map(cue("now").search, studies)) or all(map(cue("date").search, studies))
        if ordered and len(studies) > 1:
            return [(key, key in studies) for key in keys]
        return [(key, False) for key in keys] if first and not any(map(str.isdigit, "".join(keys))) else []


@cache
def _lone_unit() -> re.Pattern[str]:
    """A unit of length with no number before it, and no part of another unit or of a word."""
    return re.compile(
        rf"(?<![\da-z])(?<!\d )(?:{cue('no_numeral_before').pattern})(?:{length_units().pattern})(?![\da-z/^])"
    )


def _row(text: str, cells: list[tuple[int, int]], headings: list[tuple[str, bool]]) -> list[_Cell]:
    """Cells under their headings. A label or a remark may have none, if the sizes fill the studies' columns."""
    if len(cells) != len(headings):
        sizes = [at for at, cell in enumerate(cells) if _SIZE.fullmatch(fold(text[slice(*cell)]))]
        headings = [heading for heading in headings if heading[1]]
        if not sizes or sizes != list(range(sizes[0], sizes[0] + len(headings))):
            return []
        cells = [cells[at] for at in sizes]
    return [_Cell(*cell, *heading) for cell, heading in zip(cells, headings, strict=True)]


def _cells(line: re.Match[str], separator: re.Pattern[str]) -> list[tuple[int, int]]:
    start, end = line.end() - len(line[0].lstrip(_SPACES)), line.start() + len(line[0].rstrip(_SPACES))
    edges = [edge for match in separator.finditer(line.string, start, end) for edge in match.span()]
    return list(zip([start, *edges[1::2]], [*edges[::2], end], strict=True))
