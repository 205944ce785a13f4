"""Numbers and lengths in folded text."""

import re
from functools import cache, lru_cache
from typing import Any, Final, NamedTuple

from shoken.languages import cue, language_data, term_rows
from shoken.languages.folding import fold

ARROW: Final = re.compile("[→⇒➡⇨]|-+>|=>")

_MILLIMETRES = {"millimetre": 1, "centimetre": 10}
_DECIMAL = re.compile(r"\d{1,6}(?:\.\d{1,6})?")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d),(\d)(?=cm)")
_BRACKETED = re.compile(r"\(([^()]*)\)?")
#: How many characters a sign and the name of the next axis take.
_AXIS = 5
_SIDES, _LISTED = frozenset("×x*✕"), frozenset("-~,、/")


class Length(NamedTuple):
    """The longest length of a measurement, in millimetres."""

    current: float | None = None
    previous: float | None = None
    #: The shortest side, where the sides of one lesion are given.
    shortest: float | None = None


@lru_cache(maxsize=16384)
def read_length(key: str) -> Length:
    """18×15mm is 18; 9→12mm is 12, and was 9. A number with another unit, or none, is no length."""
    key = cue("spelled_length").sub(lambda number: f"{value_of(number[0]):g}", _DECIMAL_COMMA.sub(r"\1.\2", key))
    for aside in _BRACKETED.finditer(key):
        if _terms("item", "earlier", "latest", "oldest").search(aside[1]):
            return _read_stages(key[: aside.start()])._replace(previous=_read_stages(aside[1]).current)
    return _read_stages(key)


@lru_cache(maxsize=4096)
def leads_on(gap: str) -> bool:
    """Whether the text between two measurements makes the second the later state of the first."""
    gap = cue("approximately").sub("", gap).strip(",、")
    return bool(ARROW.match(gap) or _terms("word", "becomes").fullmatch(gap) or cue("changes_to").fullmatch(gap))


def unit_of(text: str) -> tuple[str | None, str]:
    """The unit that a text starts with, and the rest."""
    match = _terms("unit").match(text)
    return (_units()[match[0]], text[match.end() :]) if match else (None, text)


def length_units() -> re.Pattern[str]:
    """The words for millimetres and centimetres."""
    return _terms("unit", *_MILLIMETRES)


def value_of(number: str) -> float:
    """A number below a hundred in a language's numerals, or any in digits."""
    if number[0].isdigit():
        return float(number)
    total = 0.0
    for value in map(_numerals().__getitem__, number):
        total = (total or 1) * 10 if value == 10 else total + value
    return float(total)


def _read_stages(key: str) -> Length:
    stages: list[list[float]] = []
    waiting: list[tuple[list[float], float]] = []
    for stage in ARROW.split(key):
        lengths: list[float] = []
        stages.append(lengths)
        numbers = list(_DECIMAL.finditer(stage))
        for number, following in zip(numbers, [*numbers[1:], None], strict=False):
            after = stage[number.end() : following.start() if following else None]
            waiting.append((lengths, float(number[0])))
            unit, rest = unit_of(after)
            power = not rest and following is not None and following[0] in ("2", "3")
            if unit in _MILLIMETRES and not power and not rest.startswith(("^", "/s", "hg", "l")):
                for owner, value in waiting:
                    owner.append(round(value * _MILLIMETRES[unit], 3))
            if after and after not in _LISTED and not (after[0] in _SIDES and len(after) <= _AXIS):
                waiting.clear()
            if following and leads_on(rest):
                stages.append(lengths := [])
    *before, now = stages
    shortest = min(now) if len(now) > 1 and not _SIDES.isdisjoint(key) else None
    return Length(max(now, default=None), max(before[-1], default=None) if before else None, shortest)


@cache
def _terms(kind: str, *concepts: str) -> re.Pattern[str]:
    terms = {fold(term) for _, own, terms in term_rows(kind) if not concepts or own in concepts for term in terms}
    return re.compile("|".join(map(re.escape, sorted(terms, key=len, reverse=True))))


@cache
def _units() -> dict[str, str]:
    return {fold(term): unit for _, unit, terms in term_rows("unit") for term in terms}


@cache
def _numerals() -> dict[str, Any]:
    return {fold(k): v for data in language_data("language").values() for k, v in data.get("numerals", {}).items()}
