"""Whether words are about the patient now, the patient's past, or a relative."""

from enum import StrEnum

from shoken.languages import cue
from shoken.languages.sentences import Sentences

#: How far from a mention its cue is looked for, in characters.
_REACH = 40


class Bearing(StrEnum):
    NOW = "now"
    HISTORY = "history"
    RELATIVE = "relative"


class Bearings:
    def __init__(self, text: str) -> None:
        self._sentences = Sentences(text, ())

    def of(self, start: int, end: int) -> Bearing:
        """By the words right before and right after a mention, within its sentence."""
        plain, (first, last) = self._sentences.plain, self._sentences.around(start)
        before, after = plain[max(first, start - _REACH) : start], plain[end : min(last, end + _REACH)]
        for bearing in (Bearing.RELATIVE, Bearing.HISTORY):
            if cue(f"{bearing}_before").search(before) or cue(f"{bearing}_after").match(after):
                return bearing
        return Bearing.NOW
