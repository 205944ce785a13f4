"""Tables whose columns are studies. A column's heading says when its sizes were measured, however far above it is."""

import re
from bisect import bisect_right
from collections.abc import Callable

from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.lengths import read_length

_LINE = re.compile(r"[^\r\n]+")
#: The strongest separator in a heading line is that of its table.
_SEPARATORS = tuple(map(re.compile, (r"[|｜│]", r"\t", r"[ \u3000]*\u3000[ \u3000]*| {2,}")))
_SEPARATED = re.compile(r"[|｜│\t\u3000]|  ")
_SPACES = " \u3000"
_LONGEST_HEADING = 32

Cell = tuple[int, int]


class Columns:
    def __init__(self, text: str, is_time: Callable[[str], bool]) -> None:
        """``is_time`` tells whether folded words name an earlier study."""
        self._is_time = is_time
        #: The start, end and folded heading of each cell under a study's name.
        self._cells: list[tuple[int, int, str]] = []
        headings: list[str] = []
        separator = _SEPARATORS[0]
        for line in _LINE.finditer(text) if _SEPARATED.search(text) else ():
            own = next((pattern for pattern in _SEPARATORS if pattern.search(line[0].strip())), None)
            if own and (named := self._headings([text[a:b] for a, b in _cells(line, own)])):
                headings, separator = named, own
            elif own is not separator:
                headings = []
            elif len(cells := _cells(line, own)) == len(headings):
                self._cells += [(*cell, heading) for cell, heading in zip(cells, headings, strict=True) if heading]

    def heading(self, offset: int) -> str | None:
        """The folded name of the study whose column an offset is in."""
        at = bisect_right(self._cells, (offset + 1,))
        return self._cells[at - 1][2] if at and offset < self._cells[at - 1][1] else None

    def _headings(self, cells: list[str]) -> list[str]:
        """Each cell that names a study, and "" for the others; nothing unless the line compares studies."""
        keys = list(map(fold, cells))
        if any(len(key) > _LONGEST_HEADING or read_length(key).current for key in keys):
            return []
        named = [key if self._is_time(key) or cue("now").search(key) else "" for key in keys]
        studies = set(named) - {""}
        # PET beside CT is one study.
        ordered = any(map(cue("now").search, studies)) or all(map(cue("date").search, studies))
        return named if ordered and len(studies) > 1 else []


def _cells(line: re.Match[str], separator: re.Pattern[str]) -> list[Cell]:
    start, end = line.end() - len(line[0].lstrip(_SPACES)), line.start() + len(line[0].rstrip(_SPACES))
    edges = [edge for match in separator.finditer(line.string, start, end) for edge in match.span()]
    return list(zip([start, *edges[1::2]], [*edges[::2], end], strict=True))
