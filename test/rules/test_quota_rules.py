"""The reserve, and what a reading that fails means."""

import pytest
from made import SETTINGS, failure

from fleet.model.rules import quota
from fleet.system import times

NOW = times.epoch("2027-01-15T03:00:00Z")
MORNING = {"quota.morning": "08:00"}


def reading(five=None, week=None, age=0, failed=None):
    """A window is its percent used, and the hours to its reset."""
    windows = [window and {"used": window[0], "resets_at": NOW + window[1] * 3600} for window in (five, week)]
    return {"at": NOW - age, "five_hour": windows[0], "seven_day": windows[1], "failure": failed and failure(failed)}


@pytest.mark.parametrize(
    ("five", "week", "settings", "word"),
    [
        ((99, 1), (89, 50), {}, None),
        ((0, 1), (90, 50), {}, "reserve_weekly"),
        ((0, 1), (95, -1), {}, None),
        ((100, 1), (0, 50), {}, "extra usage"),
        ((100, 1), (100, 50), {"quota.extra_usage": True, "quota.reserve_weekly": 0}, None),
        ((95, 4.9), (0, 50), MORNING, None),
        ((50, 5.1), (0, 50), MORNING, "reserve_morning"),
        ((49, 5.1), (0, 50), MORNING, None),
    ],
)
def test_the_reserve(five, week, settings, word):
    held = quota.reserve(reading(five, week), SETTINGS | settings, NOW, NOW)
    assert word in held["reason"] if word else held is None


def test_the_nights_work_stays_out_of_the_morning_window_after_the_morning():
    nine = NOW + 6 * 3600
    assert quota.reserve(reading((60, 7)), SETTINGS | MORNING, nine, NOW)
    assert not quota.reserve(reading((60, 7)), SETTINGS | MORNING, nine, nine)


@pytest.mark.parametrize(
    ("new", "last", "kind"),
    [
        (reading(week=(10, 9)), None, None),
        (reading(week=(95, 9)), None, "reserve"),
        (reading(), None, None),
        (reading(failed="usage"), None, "failure"),
        (reading(failed="transient"), None, "reading"),
        (reading(failed="fatal"), None, "reading"),
        (reading(failed="fatal"), reading(week=(10, 9), age=999), "reading"),
        (reading(failed="fatal"), reading(week=(10, 9), age=9), None),
        (reading(failed="fatal"), reading(week=(95, 9), age=999), "reserve"),
        (reading(failed="fatal"), reading(age=999), None),
    ],
)
def test_unknown_means_stop(new, last, kind):
    obstacle = quota.obstacle(new, last, SETTINGS, NOW, NOW)
    assert (obstacle and obstacle["kind"]) == kind


@pytest.mark.parametrize(
    ("five", "week", "hours"),
    [((40, 2), (50, 90), 2), ((40, 2), (100, 90), 90), ((40, -1), (50, 90), None), (None, None, None)],
)
def test_the_next_reset(five, week, hours):
    assert quota.next_reset(reading(five, week), NOW) == (hours and NOW + hours * 3600)


@pytest.mark.parametrize(
    ("last", "holds"),
    [
        (reading(week=(95, 9), age=1799), True),
        (reading(week=(95, 9), age=1800), False),
        (reading(week=(100, 9), age=99_999), True),
        (reading(week=(10, 9)), False),
    ],
)
def test_a_reading_inside_the_reserve_is_renewed_rarely(last, holds):
    assert (quota.still_reserved(last, SETTINGS, NOW, NOW) is not None) == holds
