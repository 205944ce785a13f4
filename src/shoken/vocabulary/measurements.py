"""Sizes, counts and intervals from folded text."""

import re
from typing import Final, NamedTuple

from shoken.vocabulary.lexicon import Lexicon

_MILLIMETRES: Final = {"millimetre": 1, "centimetre": 10}
_DAYS: Final = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_DIGITS: Final = dict(zip("一二两三四五六七八九", (1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))

_DECIMAL = re.compile(r"\d{1,6}(?:\.\d{1,6})?")
_NUMBER = re.compile(
    r"(?<![\d.])\d{1,4}(?:\.\d)?(?!\d)|[一二两三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九半]"
)
_ARROW = re.compile("→|->|=>")
_JOINERS = frozenset("×x*-~,、/")


class Size(NamedTuple):
    """The longest length of a measurement, in millimetres."""

    current: float | None = None
    previous: float | None = None


def read_size(key: str, lexicon: Lexicon) -> Size:
    """18×15mm is 18; 9→12mm is 12, and was 9. A number with another unit, or none, is no size."""
    stages: list[list[float]] = []
    waiting: list[tuple[list[float], float]] = []
    for stage in _ARROW.split(key):
        lengths: list[float] = []
        stages.append(lengths)
        numbers = list(_DECIMAL.finditer(stage))
        for number, following in zip(numbers, [*numbers[1:], None], strict=False):
            after = stage[number.end() : following.start() if following else None]
            waiting.append((lengths, float(number[0])))
            unit, rest = _unit(after, lexicon)
            power = not rest and following is not None and following[0] in ("2", "3")
            if unit in _MILLIMETRES and not power and not rest.startswith(("^", "/s", "hg", "l")):
                for owner, value in waiting:
                    owner.append(round(value * _MILLIMETRES[unit], 3))
            if after and after not in _JOINERS:
                waiting.clear()
            if following and lexicon.words.get(rest) == "becomes":
                stages.append(lengths := [])
    return Size(max(stages[-1], default=None), max(stages[-2], default=None) if len(stages) > 1 else None)


def read_count(key: str, lexicon: Lexicon) -> tuple[int | None, bool]:
    """The exact number, where there is one, and whether there is more than one."""
    named = lexicon.named(key, "quantity")
    numbers = [_value(number) for number in _NUMBER.findall(key)]
    if "multiple" in named:
        return None, True
    if len(numbers) == 1 and numbers[0].is_integer() and "roughly" not in named:
        return int(numbers[0]), numbers[0] > 1
    return 1 if "single" in named and not numbers else None, any(number > 1 for number in numbers)


def read_interval(key: str, lexicon: Lexicon) -> int | None:
    """The first interval of a piece of advice, in days; of a range (3〜6か月), its far end."""
    for number in _NUMBER.finditer(key):
        unit, rest = _unit(key[number.end() : number.end() + 12], lexicon)
        value = _value(number[0])
        is_date = (unit == "year" and value > 99) or (unit == "month" and re.match(r"\d+日", rest))
        if unit in _DAYS and not is_date and key[number.start() - 1 : number.start()] != "年":
            value += 0.5 * rest.startswith("半")
            if unit in ("month", "year"):
                years, months = divmod(value * 12 if unit == "year" else value, 12)
                return round(years * _DAYS["year"] + months * _DAYS["month"])
            return round(value * _DAYS[unit])
    return 365 if "yearly" in lexicon.named(key, "unit") else None


def _unit(text: str, lexicon: Lexicon) -> tuple[str | None, str]:
    """The unit that a text starts with, and the rest."""
    units = lexicon.groups["unit"]
    for end in range(min(len(text), 6), 0, -1):
        if unit := units.get(text[:end]):
            return unit, text[end:]
    return None, text


def _value(number: str) -> float:
    if number[0].isdigit():
        return float(number)
    if number == "半":
        return 0.5
    tens, ten, ones = number.rpartition("十")
    return float((_DIGITS.get(tens, 1) * 10 if ten else 0) + _DIGITS.get(ones, 0))
