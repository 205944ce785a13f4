"""Folding: one spelling for text that differs only in width, case, spacing or character variant.

Folded text is for matching and never shown. Japanese, traditional and simplified forms of a character fold
to one, so a term matches in any of them. White space is dropped, so a hard wrap cannot split a word.
"""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NO_GAP, SPACE, LINE_BREAK = range(3)

_VOICING = "\u3099\u309a"
_VOICED = re.compile(f".[{_VOICING}]")


class _Table(dict[int, str]):
    """Each character's folded form, worked out when first met. White space becomes a space or a line feed."""

    def __init__(self) -> None:
        lines = (Path(__file__).parent / "data" / "variants.txt").read_text(encoding="utf-8").splitlines()
        self.variants = {variant: line[0] for line in lines if not line.startswith("#") for variant in line[1:]}

    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in "\n\r\v\f\x85\u2028\u2029":
            folded = "\n"
        elif character.isspace():
            folded = " "
        elif (
            unicodedata.category(character) in ("Cc", "Cf") or 0xFE00 <= point <= 0xFE0F or 0xE0100 <= point <= 0xE01EF
        ):
            folded = ""
        elif 0xD800 <= point <= 0xDFFF:
            folded = "\ufffd"
        elif "①" <= character <= "⑳":  # NFKC would run an item's number into a size that follows
            folded = character
        else:
            plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", character).lower()).replace(" ", "")
            folded = "".join(self.variants.get(c, c) for c in plain)
        self[point] = folded
        return folded


class _InPlace(dict[int, str]):
    def __missing__(self, point: int) -> str:
        folded = " " if point == 13 else _TABLE[point] or " "
        self[point] = folded if len(folded) == 1 else chr(point).lower()[0]
        return self[point]


_TABLE, _IN_PLACE = _Table(), _InPlace()


class Folded(NamedTuple):
    """Folded text, and for each of its characters where it came from and what white space preceded it."""

    text: str
    starts: "NDArray[np.intp]"
    ends: "NDArray[np.intp]"
    gaps: "NDArray[np.intp]"


@lru_cache(maxsize=16384)
def fold(text: str) -> str:
    """The folded form of a term."""
    return _VOICED.sub(_compose, text.translate(_TABLE).replace(" ", "").replace("\n", ""))


def fold_in_place(text: str) -> str:
    """Fold as far as keeps every offset: white space stays, and so does a character that stands for several."""
    return text.translate(_IN_PLACE)


def fold_pattern(pattern: str) -> str:
    """A regular expression written in ordinary Japanese or Chinese, made to match folded text."""
    return "".join(c if c.isascii() else re.escape(fold(c)) for c in pattern)


def code_points(text: str) -> "NDArray[np.uint32]":
    import numpy as np

    return np.frombuffer(text.encode("utf-32-le"), dtype="<u4")


def fold_with_offsets(text: str) -> Folded:
    """Fold a report, keeping the way back to offsets in the text as given."""
    import numpy as np

    spaced = text.translate(_TABLE)
    origins = np.arange(len(text))
    if any(len(_TABLE[ord(c)]) != 1 for c in set(text)):
        origins = np.repeat(origins, [len(_TABLE[ord(c)]) for c in text])
    points = code_points(spaced)
    kept = np.flatnonzero(points > 32)
    gaps = np.zeros(len(points) + 1, dtype=np.intp)
    gaps[np.searchsorted(kept, np.flatnonzero(points == 32))] = SPACE
    gaps[np.searchsorted(kept, np.flatnonzero(points == 10))] = LINE_BREAK
    starts = origins[kept]
    folded = Folded(spaced.replace(" ", "").replace("\n", ""), starts, starts + 1, gaps[: len(kept)])
    if not any(mark in folded.text for mark in _VOICING):
        return folded
    joined = np.array([m.start() for m in _VOICED.finditer(folded.text) if len(_compose(m)) == 1], dtype=np.intp)
    return Folded(
        _VOICED.sub(_compose, folded.text),
        np.delete(folded.starts, joined + 1),
        np.delete(folded.ends, joined),
        np.delete(folded.gaps, joined + 1),
    )


def _compose(match: re.Match[str]) -> str:
    """Join a kana with the voicing mark that half-width and decomposed text write apart."""
    return unicodedata.normalize("NFC", match[0])
