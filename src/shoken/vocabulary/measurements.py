"""Counts and intervals from folded text."""

import re
from functools import cache
from itertools import pairwise
from typing import Final

from shoken.languages import cue, language_data
from shoken.languages.lengths import ARROW, leads_on, unit_of, value_of
from shoken.vocabulary.lexicon import Lexicon

_DAYS: Final = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_EVERY: Final = {"yearly": "year", "monthly": "month", "weekly": "week"}
#: The intervals that are said with no number.
_SPOKEN: Final = {word: _DAYS[unit] for word, unit in _EVERY.items()} | {
    "tomorrow": 1,
    "quarterly": 90,
    "biennial": 730,
}
_LONGEST_COUNT = 40


def read_count(key: str, lexicon: Lexicon) -> tuple[int | None, bool]:
    """The exact number, where there is one, and whether there is more than one."""
    for language in language_data("language").values():
        if spoken := language.get("counts", {}).get(key):
            return spoken, True
    for first, second in pairwise(list(_number().finditer(key))):
        gap = key[first.end() : second.start()]
        if ARROW.match(gap) or leads_on(gap[1:]):  # after a counter word; with none it is a range
            return read_count(key[second.start() :], lexicon) if len(key) <= _LONGEST_COUNT else (None, True)
    named = lexicon.named(key, "quantity")
    numbers = [value_of(number) for number in _number().findall(key)]
    if "multiple" in named:
        return None, True
    if len(numbers) == 1 and numbers[0].is_integer() and "roughly" not in named:
        return int(numbers[0]), numbers[0] > 1
    return 1 if "single" in named and not numbers else None, any(number > 1 for number in numbers)


def read_interval(key: str, lexicon: Lexicon) -> int | None:
    """The first interval of a piece of advice, in days; of a range, its far end.

    How long treatment or follow-up lasts counts only where nothing else is given.
    """
    if rate := cue("times_a_year").search(key):
        return round(12 / value_of(rate[0])) * 30
    lasting = None
    for number in _number().finditer(key):
        after = key[number.end() : number.end() + 12]
        split = cue("half_before_unit").match(after)
        unit, rest = unit_of(after[split.end() :] if split else after)
        unit = _EVERY.get(unit or "", unit)  # every two years
        value = value_of(number[0]) + 0.5 * bool(split or cue("half").match(rest))
        if unit not in _DAYS or cue("date").match(key, number.start()) or cue("not_an_interval").match(rest):
            continue
        # Half a year is six months, and a month has 30 days.
        days = round(value // 1 * 365 + value % 1 * 360 if unit == "year" else value * _DAYS[unit])
        if not cue("lasting").match(rest) and not cue("treatment_lasting").match(key, number.start()):
            return days
        lasting = lasting or days
    return next((round(_SPOKEN[unit]) for unit in lexicon.named(key, "unit") if unit in _SPOKEN), lasting)


@cache
def _number() -> re.Pattern[str]:
    return re.compile(rf"(?<![\d.])\d{{1,4}}(?:\.\d)?(?!\d)|{cue('numeral').pattern}")
