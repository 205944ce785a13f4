"""What a report says once for many numbers: in a column's heading, or in a key to its brackets or its unit."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.lengths import read_length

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
_UNIT = re.compile("[mc]m")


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
            elif len(cells := _cells(line, own)) == len(headings):
                self._cells += [_Cell(*cell, *heading) for cell, heading in zip(cells, headings, strict=True)]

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

    def unit(self, at: int, is_size: Callable[[str], bool]) -> str:
        """The unit of length that a heading, a label or a note gives a bare number. ``is_size`` judges a heading."""
        if not self._units:
            return ""
        if cell := self._cell(at):
            if own := cue("unit_label").search(cell.heading):
                return _UNIT.findall(own[0])[-1]  # type: ignore[no-any-return]
            if not (cell.is_study or is_size(cell.heading)):
                return ""
        line = self._plain.rfind("\n", max(at - _UNIT_REACH, 0), at)
        after = bisect_right(self._units, (at,))
        for start, unit, general in (*self._units[max(after - 1, 0) : after], *self._units[after : after + 1]):
            if abs(start - at) <= _UNIT_REACH and (general or (start < at and (cell or start > line))):
                return unit
        return ""

    @cached_property
    def _units(self) -> list[tuple[int, str, bool]]:
        """Where each unit is given, and whether for more than its line or its table."""
        found = cue("unit_label").finditer(self._plain)
        ends_line = re.compile(r"[ :】\]>〉]*\r?\n").match
        return [
            (m.start(), _UNIT.findall(m[0])[-1], m[0][1:3] not in ("mm", "cm") or bool(ends_line(self._plain, m.end())))
            for m in found
        ]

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


def _cells(line: re.Match[str], separator: re.Pattern[str]) -> list[tuple[int, int]]:
    start, end = line.end() - len(line[0].lstrip(_SPACES)), line.start() + len(line[0].rstrip(_SPACES))
    edges = [edge for match in separator.finditer(line.string, start, end) for edge in match.span()]
    return list(zip([start, *edges[1::2]], [*edges[::2], end], strict=True))
