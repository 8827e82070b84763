"""The times that people write after --at."""

import pytest
from made import T

from fleet.system import times, wallclock


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("now", "2027-01-15T08:00"),
        ("2h", "2027-01-15T10:00"),
        ("in 90 minutes", "2027-01-15T09:30"),
        ("3am", "2027-01-16T03:00"),
        (" 9:15 PM ", "2027-01-15T21:15"),
        ("tomorrow 14:00", "2027-01-16T14:00"),
        ("Monday at 9am", "2027-01-18T09:00"),
        ("2027-02-01T03:00:00+01:00", "2027-02-01T02:00"),
        ("2027-02-01 03:00", "2027-02-01T03:00"),
    ],
)
def test_when(text, expected):
    assert times.iso(wallclock.moment(text, T))[:16] == expected


@pytest.mark.parametrize("text", ["3", "soon", "yesterday 3pm", "3pm next week", "2020-01-01", "01/02", "25:00", "-2h"])
def test_a_time_that_is_unclear_or_past_is_refused(text):
    with pytest.raises(ValueError, match=text):
        wallclock.moment(text, T)
