"""Text as a network reads it: folded and, for a network that was trained so, without its layout."""

import re

import numpy as np

from shoken.extraction.features import Ints
from shoken.languages.folding import LINE_BREAK, Folded, code_points, fold_with_offsets

# Any other point may belong to an abbreviation or a number.
_STOP = r"。|(?:(?<=[^\x00-\x7f])|(?<=[cm]m)|(?<=\)))\.(?!\.|\d(?![.、)]))"
_BULLET = r"[・·•‣▪●○◎■□◆◇▶►▼★☆※①-⑳]|[-‐–—*](?![\d.])|\(\d\d?\)|\d\d?(?:\)|[.、](?!\d))"
#: Matched in folded text with its white space put back.
_LAYOUT = re.compile(rf"(?:^|{_STOP}|\n)(?:[\n 。]|{_BULLET})*")
_SPACES = np.array([0, ord(" "), ord("\n")], dtype="<u4")
_ENDS = re.compile(r"[。!]|\.(?!\d)")
_COMMAS = re.compile("[,;]")


def prepare(text: str, *, plain: bool) -> Folded:
    """Folded text. If ``plain``, full stops, bullets and item numbers are left out, and read as a line break.

    A network then cannot tell a list from a paragraph, so it gives both the same answer.
    """
    folded = fold_with_offsets(text)
    if not plain or not folded.text:
        return folded
    points = np.array([_SPACES[folded.gaps], code_points(folded.text)]).T.ravel()
    written = points.nonzero()[0]
    # Where each character of the spaced text lies in the folded one; a space lies at the character after it.
    places = [*(written // 2).tolist(), len(folded.text)]
    kept, gaps = np.ones(len(folded.text), dtype=bool), np.append(folded.gaps, 0)
    pieces, done = [], 0
    for match in _LAYOUT.finditer(points[written].tobytes().decode("utf-32-le")):
        start, end = places[match.start()], places[match.end()]
        kept[start:end], gaps[end] = False, LINE_BREAK
        pieces.append(folded.text[done:start])
        done = end
    return Folded("".join(pieces) + folded.text[done:], folded.starts[kept], folded.ends[kept], gaps[:-1][kept])


def boundaries(folded: Folded, *, plain: bool) -> tuple[Ints, Ints]:
    """Two kinds of place where text starts anew: sentences and clauses if ``plain``, or else sentences and lines.

    A linker counts those between two spans. They are its input, so they must stay as they were when it was trained.
    """
    lines = (folded.gaps == LINE_BREAK).nonzero()[0]
    marks = np.array([match.end() for match in (_COMMAS if plain else _ENDS).finditer(folded.text)], dtype=np.int64)
    return (lines, marks) if plain else (marks, lines)


def cut(folded: Folded, start: int, end: int) -> Folded:
    return Folded(folded.text[start:end], folded.starts[start:end], folded.ends[start:end], folded.gaps[start:end])
