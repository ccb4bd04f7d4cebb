"""Dates, clocks and zones."""

import pandas as pd
import pytest
from ingest.helpers import CALENDAR_DAYS, read, rows

from aws_recon import InputError

VALUES = list(range(30))


@pytest.mark.parametrize(
    ("form", "declared"),
    [
        *((form, False) for form in (
            "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H%M UTC", "%Y%m%d%H%M", "%Y%m%d %H", "%d/%m/%Y %H:%M",
            "%m/%d/%Y %I:%M:%S %p", "%-d.%-m.%Y %-H:%M", "%d-%b-%y %H:%M", "%B %d, %Y %Hh%M",
            "%H:%M %d/%m/%Y", "%Y-%m-%d %H:%M:%S.000+00:00", "%a %d %b %Y %H:%M",
            "%Y-%m-%d 00:00:00 %H:%M",
        )),
        *((form, True) for form in (
            "%Y %j %H%M", "%d%m%Y %H", "%H %d %m %Y", "%y%m%d%H%M", "%d %b %Y %H:%M",
        )),
    ],
)  # fmt: skip
def test_spellings(tmp_path, form, declared):
    text = "time;T\n" + rows("2024-03-13", 60, VALUES, form, ";")
    result = read(tmp_path, text, time={"format": form if declared else None})
    assert result.values == VALUES
    assert result["2024-03-14 01:00"].item() == 25


def test_months_in_other_languages_and_excel_serials(tmp_path):
    text = "time;T\n1 févr. 2024 23:00;1\n2 de febrero de 2024;2\n45324,0416667;3\n"
    assert read(tmp_path, text)["2024-02-02 01:00"].item() == 3


def test_day_and_month_are_never_guessed(tmp_path):
    text = "time,T\n" + rows("2024-02-01", 60, VALUES, "%d/%m/%Y %H:%M")
    with pytest.raises(InputError, match=r'ambiguous.*"%d/%m/%Y %H:%M" for day first'):
        read(tmp_path, text)
    assert read(tmp_path, text, time={"format": "%d/%m/%Y %H:%M"})["2024-02-02"].item() == 24


def test_a_format_that_does_not_fit_is_named(tmp_path):
    text = "time,T\n" + rows("2024-02-12", 60, VALUES, "%m/%d/%Y %H:%M")
    with pytest.raises(InputError, match=r"02/13/2024 00:00.*do not fit"):
        read(tmp_path, text, time={"format": "%d/%m/%Y %H:%M"})


def test_an_impossible_date_is_skipped_and_not_rolled_over(tmp_path):
    result = read(tmp_path, "time,T\n2023-02-29 01:00,9\n" + rows("2023-03-01 02:00", 60, VALUES))
    assert (result.values, result.reports[0]["rows_skipped"]) == (VALUES, 1)


def test_24_00_is_the_next_midnight(tmp_path):
    text = "day,hour,T\n2024-12-31,23:00,1\n2024-12-31,24:00,2\n2025-01-01,01:00,3\n"
    assert read(tmp_path, text, time={"columns": ["day", "hour"]})["2025-01-01"].item() == 2


@pytest.mark.parametrize("first", ["2024-03-30 20:00", "2024-10-26 20:00"])
@pytest.mark.parametrize("minutes", [10, 60])
@pytest.mark.parametrize("order", [1, -1])
def test_both_changes_of_the_clocks(tmp_path, first, minutes, order):
    utc = pd.date_range(first, periods=600 // minutes + 1, freq=f"{minutes}min", tz="UTC")[1:]
    lines = [
        f"{time.tz_convert('Europe/Zurich'):%Y-%m-%d %H:%M},{time.ceil('h').hour}\n" for time in utc
    ]
    result = read(tmp_path, "time,T\n" + "".join(lines[::order]), time={"zone": "Europe/Zurich"})
    assert result.values == list(result.frame.index.hour) == [21, 22, 23, *range(7)]


def test_a_logger_that_ignores_summer_time_is_noticed(tmp_path):
    with pytest.raises(InputError, match="one offset all year"):
        read(tmp_path, "time,T\n" + rows("2024-03-31", 60, VALUES), time={"zone": "Europe/Zurich"})


def test_half_hour_zone(tmp_path):
    text = "time,T\n" + rows("2024-03-01 09:40", 10, [1] * 6 + [2] * 6)
    assert read(tmp_path, text, time={"zone": "+05:30"})["2024-03-01 05:00"].item() == 1


def test_the_zone_is_never_guessed_but_may_stand_in_the_stamps(tmp_path):
    with pytest.raises(InputError, match="time zone"):
        read(tmp_path, "time,T\n" + rows("2024-03-01", 60, VALUES), time={"zone": None})
    text = "time,T\n" + rows("2024-03-01", 60, VALUES, "%Y-%m-%dT%H:%M-05:00")
    assert read(tmp_path, text, time={"zone": None})["2024-03-01 05:00"].item() == 0


def test_twelve_hours_without_am_or_pm_are_refused(tmp_path):
    with pytest.raises(InputError, match="AM or PM"):
        read(tmp_path, "time,T\n" + rows("2024-03-01", 60, VALUES, "%Y-%m-%d %I:%M"))


def test_a_format_that_exchanges_day_and_month_is_refused(tmp_path):
    text = "time,T\n" + rows("2024-03-01", 60, [20] * 72, "%m/%d/%Y %H:%M")
    with pytest.raises(InputError, match="2024-01-03 is followed by 2024-02-03"):
        read(tmp_path, text, time={"format": "%d/%m/%Y %H:%M"})


def test_dates_that_a_spreadsheet_turned_round_are_refused(tmp_path):
    days = pd.date_range("2023-01-01", "2023-12-31")
    text = "".join(f"{day:{'%m/%d/%Y' if day.day <= 12 else '%d/%m/%Y'}},20\n" for day in days)
    with pytest.raises(InputError, match="day and month seem exchanged"):
        read(tmp_path, "time,T\n" + text, top=CALENDAR_DAYS)
