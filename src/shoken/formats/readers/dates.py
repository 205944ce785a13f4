"""Dates as hospitals write them."""

import re
import unicodedata
from datetime import date, timedelta
from functools import lru_cache

from shoken.errors import ShokenError
from shoken.languages.patterns import compile_pattern, merged_data

_WORDS = merged_data("dates")
_ERAS, _MONTHS = _WORDS["eras"], _WORDS["months"]
_WEEKDAY = compile_pattern(r"\(.{1,3}\)|{weekday}", _WORDS)
_HALF_DAY = compile_pattern("{morning}|(?P<afternoon>{afternoon})", _WORDS)
_CLOCK = compile_pattern(r"(\d\d?)(?:(?:[:.]|{hour}) ?(\d\d?)?)?(?:\D(\d\d))?", _WORDS)
_PARTS = compile_pattern(
    r"""(?x) (?P<era>{era})?[. ]*
    (?P<a>\d{1,4}|(?P<first>{first_year})|[a-z]{3,9}) (?:[-/. ]|{year})+
    (?P<b>\d{1,2}|[a-z]{3,9}) (?:[-/., ]|{month})+ (?P<c>\d{1,4}) (?!\d) (?:\.|{day})? [t_, ]* (?P<time>.*)""",
    _WORDS | {"era": "|".join(_ERAS)},
)
_PACKED = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0+|[t_ ]*(\d[\d:.]+)?(?:z|[-+][\d:]+)?)")
_PACKED_SHORT = re.compile(r"([a-z]?\d\d)(\d\d)(\d\d)")
_SERIAL = re.compile(r"([1-7]\d{4})([.,]\d+)?")
_EXCEL_EPOCH = date(1899, 12, 30)


@lru_cache(maxsize=4096)
def read_date(written: str, order: str | None = None) -> tuple[str, str] | None:
    """The ISO date and the time of day (empty for none or midnight), or None for what is not a date.

    A date that can be read in two ways is refused, unless ``order`` says which.
    """
    text = unicodedata.normalize("NFKC", written[:80]).lower()
    half = _HALF_DAY.search(text)
    text = _WEEKDAY.sub(" ", _HALF_DAY.sub(" ", text)).strip()
    if match := _SERIAL.fullmatch(text):
        minutes = min(round(float((match[2] or "0").replace(",", ".")) * 1440), 1439)
        days, time = {_EXCEL_EPOCH + timedelta(int(match[1]))}, f"{minutes // 60:02}:{minutes % 60:02}"
    elif match := _PACKED.fullmatch(text):
        days = _days([(match[1], match[2], match[3])])
        time = re.sub(r"^(\d\d)(\d\d)(?=\d\d|$)", r"\1:\2:", match[4] or "")
    elif match := _PARTS.fullmatch("-".join(m.groups()) if (m := _PACKED_SHORT.fullmatch(text)) else text):
        days, time = _days(_readings(match, order)), match["time"]
    else:
        return None
    if len(days) > 1:
        raise ShokenError(
            f"the date {written!r} can be read in several ways. Add --date-order ymd, dmy or mdy.",
            "date_order",
            written,
        )
    if half and (clock := _CLOCK.search(time)) and int(clock[1]) <= 12:
        hour = int(clock[1]) % 12 + 12 * bool(half["afternoon"])
        time = f"{hour:02}:{int(clock[2] or 0):02}:{clock[3] or ''}"
    time = time.rstrip(":") if re.search("[1-9]", re.split("[-+]", time)[0]) else ""
    return (days.pop().isoformat(), time) if days else None


def _readings(match: re.Match[str], order: str | None) -> list[tuple[str, str, str]]:
    """Each (year, month, day) that the three parts could be."""
    a, b, c = "1" if match["first"] else match["a"], match["b"], match["c"]
    if match["era"] and a.isdigit():
        return [(str(_ERAS[match["era"]] + int(a)), b, c)]
    a = (match["era"] or "") + a  # the s of September
    readings = {"ymd": (a, b, c), "dmy": (c, b, a), "mdy": (c, a, b)}
    if len(a) == 4 and a.isdigit():
        return [readings["ymd"]]
    if not a.isdigit():
        return [readings["mdy"]]
    if len(c) == 4:
        return [readings[order]] if order in ("dmy", "mdy") and b.isdigit() else [readings["dmy"], readings["mdy"]]
    if order:
        return [readings[order]]
    # A short year may also be one of an era, so it is never taken on trust.
    return [*readings.values(), (str(_ERAS[_WORDS["unwritten_era"]] + int(a)), b, c)] if len(a) < 3 else []


def _days(readings: list[tuple[str, str, str]]) -> set[date]:
    days = set()
    for year, month, day in readings:
        try:
            number = int(year) + (0 if len(year) > 2 else 1900 if int(year) > 68 else 2000)
            if 1900 < number < 2200:
                days.add(date(number, int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1, int(day)))
        except ValueError:
            continue
    return days
