from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.errors import ShokenError
from shoken.formats.readers.dates import read_date

SPELLINGS = """2021/6/1|2021-06-01|20210601|20210601.0|2021年6月1日|２０２１／６／１|2021.6.1|2021年6月1号
|2021/06/01(火)|2021年6月1日 星期二|令和3年6月1日|令和 3年 6月 1日|㋿3年6月1日
|R3.6.1|R03/06/01|R030601|44348|1-Jun-2021
|June 1, 2021|2021-06-01 00:00:00|2021-06-01T00:00:00+09:00|20210601000000"""


@pytest.mark.parametrize("written", SPELLINGS.replace("\n", "").split("|"))
def test_spellings_of_one_day(written):
    assert read_date(written) == ("2021-06-01", "")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("令和元年5月1日", ("2019-05-01", "")),
        ("平成31年4月30日", ("2019-04-30", "")),
        ("S60.1.2", ("1985-01-02", "")),
        ("Sep 2, 2021", ("2021-09-02", "")),
        ("13/06/2021", ("2021-06-13", "")),
        ("44348.5", ("2021-06-01", "12:00")),
        ("202106010930", ("2021-06-01", "09:30")),
        ("20210601093015+0900", ("2021-06-01", "09:30:15")),
        ("2021/6/1 9:30", ("2021-06-01", "9:30")),
        *((written, None) for written in ("不明", "2021/2/30", "0000/00/00", "2021", "2021/6", "99999999")),
    ],
)
def test_other_dates(written, expected):
    assert read_date(written) == expected


@pytest.mark.parametrize(
    ("written", "order", "day"),
    [("01/02/2024", "dmy", "2024-02-01"), ("1/2/2024", "mdy", "2024-01-02"), ("21/06/01", "ymd", "2021-06-01")],
)
def test_an_ambiguous_date_needs_its_order(written, order, day):
    with pytest.raises(ShokenError, match="--date-order"):
        read_date(written)
    assert read_date(written, order) == (day, "")


@given(st.dates(date(1930, 1, 1), date(2090, 1, 1)), st.sampled_from([None, "ymd", "dmy", "mdy"]))
def test_a_date_with_its_year_first_is_never_misread(day, order):
    serial = (day - date(1899, 12, 30)).days
    for written in (f"{day:%Y%m%d}", f"{day.year}/{day.month}/{day.day}", str(serial)):
        assert read_date(written, order) == (day.isoformat(), "")


@given(st.text("0123456789/-. 年月日元令和rsjun:"))
def test_nothing_but_a_refusal_is_raised(written):
    try:
        moment = read_date(written)
    except ShokenError:
        return
    assert moment is None or date.fromisoformat(moment[0])
