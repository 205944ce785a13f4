"""A patient's age and sex, as hospitals write them."""

import re
import unicodedata

from shoken.languages.patterns import merged_data

_WORDS = merged_data("demographics")
_NUMBER = re.compile(r"0*(\d+)")
_IN_A_YEAR = {"months": 12, "weeks": 52, "days": 365}


def plain(cell: str) -> str:
    """A cell without its width, case and outer spaces."""
    return unicodedata.normalize("NFKC", cell).strip().lower()


def parse_sex(cell: str) -> str:
    """``M``, ``F`` or the empty string."""
    return next((sex for sex, words in _WORDS["sex"].items() if re.fullmatch(words, plain(cell))), "")


def parse_age(cell: str) -> int | None:
    """Whole years, from DICOM's 082Y00M20D, a number with a unit, or a bare number."""
    digits, rest = _split(plain(cell))
    if not 0 < len(digits) <= 3:
        return None
    units = (n for unit, n in _IN_A_YEAR.items() if re.match(rf"(?:\.\d+)? ?(?:{_WORDS['age'][unit]})", rest))
    return int(digits) // next(units, 1)


def age_for_labeler(cell: str) -> str:
    """The age as trained labelers read it: whole years in one spelling, and anything else as it is."""
    digits, rest = _split(cell)
    return digits + _WORDS["labeler"]["unit"] if digits and re.match(_WORDS["labeler"]["after"], rest) else cell


def _split(cell: str) -> tuple[str, str]:
    """The leading number without its zeros, and what follows it."""
    return (match[1], cell[match.end() :]) if (match := _NUMBER.match(cell)) else ("", cell)
