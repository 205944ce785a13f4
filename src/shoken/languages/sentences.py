"""Where sentences and clauses end."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Final

from shoken.languages import cue
from shoken.languages.folding import fold_in_place

#: A mark that ends a sentence, in text as written or as folded. The point of a decimal or of "n.c." is none.
STOP: Final = re.compile(r"[。｡！!]|[.．](?!\d|[a-zA-Z][.．])")
#: A number or a bullet that opens an item, in folded text.
ITEM: Final = re.compile(r"[ *]*(?:[-・•●■◆□○◎▼※①-⑳]|# ?\d{1,2}(?![\da-z])|\(?\d{1,2} ?[.、)](?!\d))[ *]*")
#: The number of an item, wherever it stands in folded text.
ITEM_NUMBER: Final = re.compile(r"(?<![\da-z.,、/-])(\d{1,2}) ?[.、)](?!\d)|[①-⑳]")

_END = re.compile(rf"{STOP.pattern}|\?(?![ ,、)])|\n")
_BARE_NUMBER = re.compile(r"(?:^|(?<=[\n ;:。]))[#(]?\d{1,2}$")
_CLAUSE_END = re.compile(r"[,;:。!\n]|\.(?!\d)|(?<=[^\d、~-])\d[、)]|(?<=[^\x00-\x7f]) +(?=[^\x00-\x7f])")
_OPENING = re.compile(rf"{ITEM.pattern}| *[\n【\[<〈#]| |[^\n:、,。]{{1,12}}:")
#: What a line of a template starts with.
_LABEL = re.compile(r"[^\s:、,。]{1,10}(?: *:| +(?!\d))")
#: A hard wrap leaves lines of at least this many characters, and about as long as the longest.
_WRAP_WIDTH, _WRAP_SHARE = 18, 0.8
#: How many characters on each side of some words their quoted sentence may take.
_QUOTED = 200

Stretch = tuple[int, int]


class Sentences:
    """A text's sentences. They cover it without gaps, and none runs over one of the ``breaks``."""

    def __init__(self, text: str, breaks: Iterable[int] = ()) -> None:
        self.text = text
        #: The text, folded with its offsets and white space kept.
        self.plain = fold_in_place(text)
        self.starts = sorted({0, *breaks, *_ends(self.plain), len(text)})
        self._quotes: dict[Stretch, str] = {}

    def __iter__(self) -> Iterator[Stretch]:
        """Each sentence that is not blank, without the white space around it."""
        for start, end in zip(self.starts, self.starts[1:], strict=False):
            if body := self.plain[start:end].lstrip():
                yield end - len(body), end - len(body) + len(body.rstrip())

    def number(self, offset: int) -> int:
        """The position in ``starts`` of the sentence at an offset."""
        return bisect_right(self.starts, offset) - 1

    def around(self, start: int, end: int = 0) -> Stretch:
        """The sentence that holds ``text[start:end]``, cut short where it is very long."""
        starts, at = self.starts, bisect_right(self.starts, start)
        if not end and at < len(starts) and starts[at] - starts[at - 1] <= _QUOTED:
            return starts[at - 1], starts[at]
        end = max(end, start + 1)
        after = starts[min(bisect_right(starts, end - 1), len(starts) - 1)]
        return max(starts[at - 1], start - _QUOTED), min(after, end + _QUOTED)

    def quote(self, start: int, end: int) -> str:
        """The same as text, on one line."""
        first, last = stretch = self.around(start, end)
        if (quote := self._quotes.get(stretch)) is None:
            quote = self._quotes[stretch] = " ".join(self.text[first:last].split())
        return quote

    def clauses(self, start: int, end: int) -> Iterator[Stretch]:
        """The clauses of one sentence."""
        for match in _CLAUSE_END.finditer(self.plain, start, end):
            if start < match.start():
                yield start, match.start()
            start = match.end()
        if start < end:
            yield start, end


def sentences(text: str) -> list[Stretch]:
    """The start and end of each sentence."""
    return list(Sentences(text))


def first_items(plain: str, start: int, end: int) -> Iterator[int]:
    """Where each numbered list in a stretch of folded text begins."""
    return (match.start() for match in ITEM_NUMBER.finditer(plain, start, end) if (match[1] or match[0]) in "1①")


def _ends(plain: str) -> Iterator[int]:
    lines = plain.split("\n")
    full = max(_WRAP_WIDTH, _WRAP_SHARE * max(map(len, lines)))
    unfinished, line_start = cue("unfinished"), 0
    for match in _END.finditer(plain):
        at = match.start()
        if match[0] == "\n":
            goes_on = at - line_start >= full and not _OPENING.match(plain, at + 1)
            if goes_on:
                labelled = _LABEL.match(plain, line_start) and _LABEL.match(plain, at + 1)
                goes_on = not (labelled or cue("finished").search(plain[max(at - 12, 0) : at].rstrip()))
            line_start = at + 1
            if goes_on or unfinished.search(plain[max(at - 6, 0) : at].rstrip(" ")):
                continue
        elif match[0] == "." and (
            ".." in plain[max(at - 1, 0) : at + 2]
            or _BARE_NUMBER.search(plain, max(at - 3, 0), at)
            or _is_abbreviated(plain, at)
        ):
            continue
        yield at + 1


def _is_abbreviated(plain: str, point: int) -> bool:
    return any(match.end() == point + 1 for match in cue("abbreviation").finditer(plain, max(point - 7, 0), point + 4))
