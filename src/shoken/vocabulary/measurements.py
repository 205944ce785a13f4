"""Sizes, counts and intervals from folded text."""

import re
from itertools import pairwise
from typing import Final, NamedTuple

from shoken.languages.folding import fold_pattern
from shoken.vocabulary.lexicon import Lexicon

_MILLIMETRES: Final = {"millimetre": 1, "centimetre": 10}
_DAYS: Final = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_DIGITS: Final = dict(zip("一二两三四五六七八九", (1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))

_DECIMAL = re.compile(r"\d{1,6}(?:\.\d{1,6})?")
_NUMBER = re.compile(
    r"(?<![\d.])\d{1,4}(?:\.\d)?(?!\d)|[一二两三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九半]"
)
_HAN_LENGTH = re.compile(
    r"(?<![点数几百十一二两三四五六七八九])([一二两三四五六七八九十]{1,3})(?=[毫厘]米|公分|ミリ|センチ)"
)
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d),(\d)(?=cm)")
_SPOKEN_COUNTS: Final = {"ふたつ": 2, "みっつ": 3}
_BRACKETED = re.compile(r"\(([^()]*)\)?")
_ARROW = re.compile("→|⇒|->|=>")
_APPROXIMATELY = re.compile(fold_pattern("^(?:大|程度|左右)|約$"))
#: What follows a length of time that is past, the near end of a range, or how long follow-up goes on.
_PAST = re.compile("以?前(?!后)")
_UP_TO = re.compile(fold_pattern("半?後?(?:[-~至到]|から|ないし)[0-9一二两三四五六七八九十半]"))
_LASTING = re.compile(fold_pattern("間|内每"))
_LONGEST_COUNT = 40
_JOINERS = frozenset("×x*-~,、/")


class Size(NamedTuple):
    """The longest length of a measurement, in millimetres."""

    current: float | None = None
    previous: float | None = None


def read_size(key: str, lexicon: Lexicon) -> Size:
    """18×15mm is 18; 9→12mm is 12, and was 9. A number with another unit, or none, is no size."""
    key = _HAN_LENGTH.sub(lambda number: f"{_value(number[1]):g}", _DECIMAL_COMMA.sub(r"\1.\2", key))
    for aside in _BRACKETED.finditer(key):
        if {"earlier", "oldest"}.intersection(lexicon.named(aside[1], "item")):  # 12mm(前回15mm)
            now, before = (_read_stages(text, lexicon) for text in (key[: aside.start()], aside[1]))
            return Size(now.current, before.current)
    return _read_stages(key, lexicon)


def leads_on(gap: str, lexicon: Lexicon) -> bool:
    """Whether the text between two measurements makes the second the later state of the first."""
    gap = _APPROXIMATELY.sub("", gap).strip(",、")
    return bool(_ARROW.match(gap)) or lexicon.words.get(gap) == "becomes"


def _read_stages(key: str, lexicon: Lexicon) -> Size:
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
            if following and leads_on(rest, lexicon):
                stages.append(lengths := [])
    return Size(max(stages[-1], default=None), max(stages[-2], default=None) if len(stages) > 1 else None)


def read_count(key: str, lexicon: Lexicon) -> tuple[int | None, bool]:
    """The exact number, where there is one, and whether there is more than one."""
    if key in _SPOKEN_COUNTS:
        return _SPOKEN_COUNTS[key], True
    for first, second in pairwise(list(_NUMBER.finditer(key))):
        gap = key[first.end() : second.start()]
        if _ARROW.match(gap) or leads_on(gap[1:], lexicon):  # 3個から5個, but not the range 2から3個
            return read_count(key[second.start() :], lexicon) if len(key) <= _LONGEST_COUNT else (None, True)
    named = lexicon.named(key, "quantity")
    numbers = [_value(number) for number in _NUMBER.findall(key)]
    if "multiple" in named:
        return None, True
    if len(numbers) == 1 and numbers[0].is_integer() and "roughly" not in named:
        return int(numbers[0]), numbers[0] > 1
    return 1 if "single" in named and not numbers else None, any(number > 1 for number in numbers)


def read_interval(key: str, lexicon: Lexicon) -> int | None:
    """The first interval of a piece of advice, in days; of a range (3〜6か月), its far end.

    How long treatment or follow-up lasts counts only where nothing else is given.
    """
    key = key.replace("个半月", "个月半")
    lasting = None
    for number in _NUMBER.finditer(key):
        unit, rest = _unit(key[number.end() : number.end() + 12], lexicon)
        value = _value(number[0])
        is_date = (unit == "year" and value > 99) or (unit == "month" and re.match(r"\d+日", rest))
        if unit not in _DAYS or is_date or key.endswith("年", 0, number.start()):
            continue
        if _PAST.match(rest) or _UP_TO.match(rest):
            continue
        days = _days(value + 0.5 * rest.startswith("半"), unit)
        if not (_LASTING.match(rest) or (key.endswith("治疗", 0, number.start()) and rest.startswith("后,"))):
            return days
        lasting = lasting or days
    return 365 if "yearly" in lexicon.named(key, "unit") else lasting


def _days(value: float, unit: str) -> int:
    if unit in ("month", "year"):
        years, months = divmod(value * 12 if unit == "year" else value, 12)
        return round(years * _DAYS["year"] + months * _DAYS["month"])
    return round(value * _DAYS[unit])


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
