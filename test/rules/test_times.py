"""The times that people write after --at and --since, case by case."""

import re
import time

import pytest

from fleet.system import clocks, times, wallclock

EVENING = "2027-01-15T20:00:20+01:00"  # a Friday


@pytest.fixture(autouse=True)
def berlin(bare, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    time.tzset()


def local(when):
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(when))


READ = {
    "2027-01-15 20:00": ["now", "0", "20:00"],
    "2027-01-15 21:00": ["1h", "+1h", "now + 1h", "in an hour", "1 hour from now", "at 21", "friday 9pm", "tonight 9"],
    "2027-01-15 21:15": [" 9:15 PM ", "9.15pm", "9:15\u202fp.m.", "this evening at 9:15", "21:15"],
    "2027-01-15 21:30": ["in 90 minutes", "1H30M", "in an hour and a half"],
    "2027-01-15 23:00": ["tonight 11pm", "11 o'clock at night", "today 23:00"],
    "2027-01-16 00:00": [
        "midnight",
        "12am",
        "24:00",
        "tonight at 12",
        "midnight tonight",
        "today midnight",
        "tomorrow",
    ],
    "2027-01-16 01:00": ["tonight 1am", "tonight at 1", "friday night 01:00"],
    "2027-01-16 02:00": ["3am +02:00", "3am+0200", "3am UTC+2", "3am (gmt+02)", "3am EET", "3am Etc/GMT-2"],
    "2027-01-16 03:00": ["3am", "٣am", "３:００", "3 in the morning", "2am europe/london", "02:00Z"],
    "2027-01-16 09:00": ["tomorrow at 9", "9 tomorrow", "tomorrow morning at 9", "9:00", "this Saturday at 9"],
    "2027-01-16 12:00": ["noon", "12pm", "tomorrow at 12", "3am pst", "3am PT", "3am UTC\u22128", "3am -08:00"],
    "2027-01-17 09:00": ["in 2 days at 9am", "the day after tomorrow at 9"],
    "2027-01-18 09:00": ["Monday at 9am", "next Mon 09:00", "Mon, 18 Jan 2027 08:00:00 +0000", "18.01.2027 09:00"],
    "2027-01-22 09:00": ["friday 9am", "next friday 9am", "1/22/2027 9am", "Fri Jan 22 08:00:00 UTC 2027"],
    "2027-02-01 03:00": ["2027-02-01 3:00", "2027-02-01 03", "2027-02-01T0300", "2027-02-01T02:00:00.250Z"],
    "2027-02-01 09:00": [
        "Feb 1 @ 9am",
        "2027-02-01 09:00:00 +0100 CET",
        "2027-02-01 03:00:00-05:00",
        "2027-02-01T03-05",
    ],
    "2027-05-05 00:00": ["05.05.2027", "2027-05-05", "the 5th of May"],
    "2027-07-01 12:00": ["Jul 1 3am PT", "Jul 1 2am PST", "Jul 1 3am America/Los_Angeles"],
}
REFUSED = {
    "is not understood": ["soon", "3pm next week", "3am XYZ", "3am at", "3²am", "9am-10am", "3am +2", "-2h", "now 3am"],
    "is ambiguous": ["3", "at 9", "01/02", "5.1. 09:00", "05/01/27", "sat 9", "tomorrow 05.01", "tonight at 6"],
    "write 2027-01-05 or 2027-05-01": ["05.01.2027 09:00", "1/5/2027", "05-01-2027 9am"],
    "write 2027-01-17 or 2027-01-24": ["next Sunday 9am"],
    "minutes or months": ["1M", "in 5M", "2d 5M"],
    "differ in length": ["in 1 month", "1y"],
    "Asia/Kolkata": ["3am IST", "3am (ist)"],
    "America/Chicago or Asia/Shanghai": ["3am CST"],
    "is unknown": ["3am Mars/Olympus", "3am America/Argentina"],
    "no time zone has": ["3am +25:00", "3am UTC+2:75"],
    "the end of a range": ["9:00-10:00", "Jan 25 2027 09:00-10:00", "2027-01-25 09:00-10:00", "2027-01-25 9am-11"],
    "a year or a time": ["Jan 25 2100", "25 Jan 2030"],
    "24:00 for its end": ["friday at midnight", "tomorrow midnight"],
    "twice": ["9am 10am", "mon tue 9am", "today tomorrow 9pm", "3am UTC PST", "Jan 20 Feb 3", "1h 2h"],
    "is a Monday": ["Tue Jan 18 9am"],
    "'tomorrow' is 2027-01-16": ["tomorrow Jan 18 9am"],
    "not in the night": ["tonight 9am", "tonight 09:00", "tonight at noon"],
    "the hour is missing": ["tonight", "tomorrow morning", "", "UTC", "tomorrow +02:00"],
    "no such": ["Feb 30", "2027-13-01", "31.02.2027", "2027-02-01T25:00"],
    "no day has": ["25:00", "9:60", "24:01"],
    "from 1 to 12": ["13pm", "0am"],
    "has no unit": ["1h30", "90"],
    "in the past": ["yesterday 3pm", "2020-01-01", "today at 9", "Jan 5", "this friday 9am"],
    "out of range": ["9999-12-31", "0001-01-01T00:00+14:00"],
    "a hundred years": ["9" * 400 + "h"],
    "the clocks skip 02:30": ["2027-03-28 02:30", "Mar 14 2:30am ET"],
    "write 2027-10-31T02:30+02:00 or 2027-10-31T02:30+01:00": ["Oct 31 2:30am"],
}


def cases(table):
    return [pytest.param(text, result, id=text[:40]) for result, texts in table.items() for text in texts]


@pytest.mark.parametrize(("text", "expected"), cases(READ))
def test_when(text, expected):
    assert local(wallclock.moment(text, times.epoch(EVENING))) == expected


@pytest.mark.parametrize(("text", "cause"), cases(REFUSED))
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        wallclock.moment(text, times.epoch(EVENING))


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        ("2027-01-16T00:30+01:00", "tonight 1am", "2027-01-16T01:00+01:00"),
        ("2027-01-16T00:30+01:00", "tonight 11pm", "2027-01-16T23:00+01:00"),
        ("2027-01-16T00:30+01:00", "friday night 1am", "2027-01-16T01:00+01:00"),
        ("2027-01-16T09:00+01:00", "tonight 1am", "2027-01-17T01:00+01:00"),
        ("2027-03-27T20:00+01:00", "tomorrow at 9", "2027-03-28T09:00+02:00"),
        ("2027-03-27T20:00+01:00", "1d", "2027-03-28T21:00+02:00"),
        ("2027-03-28T20:00+02:00", "2:30am", "2027-03-29T02:30+02:00"),
        ("2027-10-31T02:45+02:00", "2:30am", "2027-10-31T02:30+01:00"),
        ("2027-12-30T20:00+01:00", "Jan 2 9am", "2028-01-02T09:00+01:00"),
        ("2027-09-01T20:00+02:00", "Sep 5 America/Santiago", "2027-09-05T01:00-03:00"),
    ],
)
def test_after_midnight_and_when_the_clocks_change(now, text, expected):
    assert wallclock.moment(text, times.epoch(now)) == times.epoch(expected)


def test_an_hour_of_tonight_that_has_passed_is_not_tomorrows():
    with pytest.raises(ValueError, match="in the past"):
        wallclock.moment("tonight 1am", times.epoch("2027-01-16T02:00+01:00"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2h ago", "2027-01-15 18:00"),
        ("09:00", "2027-01-15 09:00"),
        ("11pm", "2027-01-14 23:00"),
        ("yesterday", "2027-01-14 00:00"),
        ("Mon 14:00", "2027-01-11 14:00"),
        ("Dec 24", "2026-12-24 00:00"),
    ],
)
def test_since(text, expected):
    now = times.epoch(EVENING)
    assert local(now - wallclock.since(text, now)) == expected


def test_since_is_never_ahead():
    with pytest.raises(ValueError, match="in the future"):
        wallclock.since("tomorrow", times.epoch(EVENING))


def test_a_time_of_day_has_no_day_zone_or_seconds():
    read = [clocks.time_of_day(text) for text in ("8:30", "08:30:00", "9 PM", "noon", "midnight")]
    assert read == ["08:30", "08:30", "21:00", "12:00", "00:00"]
    for text in "9", "8.30", "08:30:15", "9am PST", "Mon 9am":
        with pytest.raises(ValueError, match="is not a local time"):
            clocks.time_of_day(text)
