from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import days, listed, said

from graphage import InputError
from graphage.io.convert import load
from graphage.io.time_parsing import parse_times
from graphage.io.times import describe_time, time_series


def parse(*cells, **options):
    return parse_times(pl.Series(cells), lambda row: f"row {row}", **options)


def stamp(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "pattern",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"],
        *["%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p"],
        *["%d%b%Y", "%d%b%Y:%H:%M:%S", "%Y年%m月%d日", "%a, %d %b %Y %H:%M:%S +0000 (UTC)"],
    ],
)
@settings(max_examples=8)
@given(moments=st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2100, 1, 1)), max_size=3))
def test_dates_agree_with_the_standard_library(pattern, moments):
    cells = [moment.strftime(pattern) for moment in [*moments, datetime(2020, 1, 25)]]
    expected = [datetime.strptime(cell, pattern).replace(tzinfo=UTC).timestamp() for cell in cells]
    assert parse(*cells).values.tolist() == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "NA", None], [1.5, 2, None, None]),
        (["1.234,5", "2,25"], [1234.5, 2.25]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1,234,567", "1 234"], [1234567, 1234]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["\u22123", "\uff11\uff12", "1e3"], [-3, 12, 1000]),
        (["2020-01-02T01:00:00+01:00"], [stamp(2020, 1, 2)]),
        (["2020-01-01 19:00-0500"], [stamp(2020, 1, 2)]),
        (["2020-01-02", "2020-01-02 00:00:01.5"], [stamp(2020, 1, 2), stamp(2020, 1, 2) + 1.5]),
        (["31-Jan-24", "2-Feb-99"], [stamp(2024, 1, 31), stamp(1999, 2, 2)]),
        (["Jan 2, 2020", "3 Jan 2020", "14/01/2020", "00/01/1900"],
         [stamp(2020, 1, 2), stamp(2020, 1, 3), stamp(2020, 1, 14), None]),
        (["1/31/24"], [stamp(2024, 1, 31)]),
        (["03/03/2020"], [stamp(2020, 3, 3)]),
        (["2020-01-02", "missing", "Not collected", "2020.5", "43832"],
         [stamp(2020, 1, 2), None, None, stamp(2020, 7, 2), stamp(2020, 1, 2)]),
        (["25-Mar-60", "25-Mar-79"], [stamp(1960, 3, 25), stamp(1979, 3, 25)]),
        ([date(1861, 11, 21), None], [stamp(1861, 11, 21), None]),
    ],
)  # fmt: skip
def test_spellings(cells, expected):
    assert listed(parse(*cells).values) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/03/2020", "01/02/2020"], "row 1: the day and month of '01/02/2020'"),
        (["25/01/2020", "01/26/2020"], "is not a date like the others"),
        (["2020-01-02", "2020-02-30"], "row 1: '2020-02-30' is not a date"),
        (["2020-01-02", "20.5"], "row 1"),
        (["2020-01-02 25:00"], "is not a date"),
        (["2020-01-02 10:00 EST"], "is not a date"),
        (["1,234", "2,500"], "decimals or thousands"),
        (["1,5", "2,5", "1.5"], "row 2: '1.5' is not a time"),
        (["3", "#DIV/0!"], "row 1"),
    ],
)
def test_doubtful_times_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parse(*cells)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["2020m2", "Q3 2021"], {}),
        (["2020-02", "2021 Q3"], {}),
        (["Feb-20", "Jul-21 to Sep-21"], {"date_format": "%b-%y"}),
    ],
)
def test_months_and_quarters_are_ranges(cells, options):
    expected = [("2020-02-01", "2020-02-29"), ("2021-07-01", "2021-09-30")]
    assert days(parse(*cells, **options).ranges) == expected


def test_what_looks_like_a_number_or_a_month_goes_by_its_column(read):
    months = read("from;to;Datum\na;b;11.2014\nb;c;2.2015\nc;d;NA\n").time_ranges
    assert days(months[:2]) == [("2014-11-01", "2014-11-30"), ("2015-02-01", "2015-02-28")]
    assert read("from;to;time\na;b;11.2014\n").times.tolist() == [11.2014]
    ages = read("from;to;age_mya\na;b;10-12\nb;c;3,25-4,5\n").time_ranges
    assert ages.tolist() == [[-12, -10], [-4.5, -3.25]]


def test_options_settle_doubt():
    assert parse("01/02/2020", date_format="%d/%m/%Y").values[0] == stamp(2020, 2, 1)
    assert parse("01/02/20", date_format="%m/%d/%y").values[0] == stamp(2020, 1, 2)
    assert parse("1,234", decimal_comma=True).values[0] == 1.234
    for wrong in ["%Y-%m-%d", "%d/%m/%Y", "%Q", "day first"]:
        with pytest.raises(InputError, match=r"date.format"):
            parse("01/02/20", date_format=wrong)


def test_times_go_back_to_the_users_unit():
    for cell, unit in [(date(1861, 11, 21), "date"), (datetime(2020, 1, 2, 3, 4, 5), "datetime")]:
        times = parse(cell, None)
        assert times.unit == unit
        assert time_series(times.values, unit).to_list() == [cell, None]
        assert describe_time(times.values[0], unit) == str(cell)
    assert parse("1400000000").unit == "unix"
    assert time_series(np.array([1.5, np.nan]), "number").to_list() == [1.5, None]


PATH = [("a", "b"), ("b", "c")]


@pytest.mark.parametrize("series", [pd.Series, lambda values, name: pl.Series(name, values)])
def test_a_series_name_says_whether_it_holds_ages(series):
    assert load(PATH, times=series([9, 4], name="age_mya")).times.tolist() == [-9, -4]
    assert load(PATH, times=series([9, 4], name="age_mya"), ages=False).times.tolist() == [9, 4]
    with pytest.raises(InputError, match="ages=True"):
        load(PATH, times=series([9, 4], name="age"))


def test_bins_and_numpy_s_months_and_years_are_ranges():
    assert load(PATH, times=pd.cut([1, 7], [0, 5, 10])).time_ranges.tolist() == [[0, 5], [5, 10]]
    for unit, span in ("M", ("2020-02-01", "2020-02-29")), ("Y", ("2020-01-01", "2020-12-31")):
        times = np.array(["2020-02", "NaT"], f"datetime64[{unit}]")
        assert days(load(PATH, times=times).time_ranges) == [span, ("nan", "nan")]


@pytest.mark.parametrize(
    ("times", "message"), [(["2001", "2003-04"], "month or two years"), (["1", "3-4"], "like 3..4")]
)
def test_a_dash_that_may_mark_a_range_is_refused(times, message):
    with pytest.raises(InputError, match=message):
        load(PATH, times=times)


def test_the_remedies_for_a_dash_work():
    assert load(PATH, times=["2001", "2003/2004"]).time_ranges[1].tolist() == [2003, 2004]
    assert load(PATH, times=["1", "3..4"]).time_ranges[1].tolist() == [3, 4]
    for april in "2003-04-XX", "2003-04":
        year = "2001" if april.endswith("X") else "2001-XX-XX"
        assert days(load(PATH, times=[year, april]).time_ranges)[1] == ("2003-04-01", "2003-04-30")


def test_a_remark_in_place_of_a_date_is_noted():
    assert "Took 'asymptomatic'" in said(load(PATH, times=["2020-01-01", "asymptomatic"]))


def test_a_year_a_month_and_a_day_in_columns_of_their_own(read):
    text = "day,source,target,Month,year\n5,a,b,3,2020\n,b,c,Apr,2020\nNA,c,d,,2021\n,d,e,,\n"
    assert days(read(text).time_ranges) == [
        ("2020-03-05", "2020-03-05"),
        ("2020-04-01", "2020-04-30"),
        ("2021-01-01", "2021-12-31"),
        ("nan", "nan"),
    ]
    assert read(text, time="year").times[0] == 2020
    assert days(read("u,v,year,month\na,b,2020,2\n").time_ranges) == [("2020-02-01", "2020-02-29")]


def test_a_column_called_age_gets_a_hint(read):
    assert "give --ages" in said(read("source,target,age\na,b,5\n"))
    assert read("source,target,age\na,b,5\n", ages=True).times.tolist() == [-5]


def test_advice_on_weights_can_be_followed():
    with pytest.raises(InputError, match="1 if unknown"):
        load(PATH, weights=[2])
