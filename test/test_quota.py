"""Readings and the reserve."""

import time

import pytest
from lab import until

from fleet.night import quota
from fleet.setup import config
from fleet.system import times

NOW = times.epoch("2027-01-15T03:00:00Z")
MORNING = {"quota.morning": "08:00"}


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
    windows = [{"used": used, "resets_at": NOW + hours * 3600} for used, hours in (five, week)]
    held = quota.reserve(dict(zip(quota.WINDOWS, windows, strict=True)), config.defaults() | settings, NOW, NOW)
    assert word in held[0] if word else held is None


def test_the_nights_work_stays_out_of_the_morning_window_after_the_morning():
    reading, nine = {"five_hour": {"used": 60, "resets_at": NOW + 7 * 3600}, "seven_day": None}, NOW + 6 * 3600
    assert quota.reserve(reading, config.defaults() | MORNING, nine, NOW)
    assert not quota.reserve(reading, config.defaults() | MORNING, nine, nine)


def test_a_reading_is_kept_but_never_past_a_reset_and_no_scan_takes_one(lab, claude):
    lab.night().control(used={"5h": [0.42, 8], "7d": [0.1, 86400]})
    assert (lab.sweep(), "Quota" in lab.run("fleet").stdout, lab.api("/requests")) == ([], False, [])
    reading = lab.one("fleet-quota")
    assert (reading["five_hour"]["used"], reading["seven_day"]["used"]) == (42, 10)
    lab.control(used={"5h": [0.01, 9000]})
    assert lab.one("fleet-quota") == reading
    assert "week 10% until" in lab.run("fleet").stdout
    until(lambda: time.time() > times.epoch(reading["five_hour"]["resets_at"]))
    assert lab.one("fleet-quota")["five_hour"]["used"] == 1
    assert (len(lab.api("/requests")), len(lab.states("--all"))) == (2, 1)


def test_an_account_without_figures_has_no_reserve(lab):
    assert lab.one("fleet-quota")["five_hour"] is None
    assert "reports no figures, as with an API key" in lab.run("fleet-doctor", status=1).stdout


def test_the_reserve_holds_jobs_and_cycles_but_not_the_person(lab):
    first, second = lab.night(drive_enabled=True).start("first"), lab.start("second")
    lab.run("fleet-schedule", "second", "--at", "now", "-m", "later")
    lab.run("fleet-schedule", "first", "--at", "now", "-m", "sooner", "--priority", "1")
    driven = lab.one("fleet-spawn", "--goal", "x", "--drive")
    lab.control(used={"7d": [0.95, 25]}, verdicts=[{"verdict": "progress", "reason": "more"}])
    judged = lab.records("fleet-oracle", stdin=lab.records("fleet-wait", "--until", "idle", stdin=[driven]))
    assert "reserve" in lab.refusal("fleet-drive", stdin=judged)["detail"]
    calls = len(lab.api("/requests"))
    lab.sweep()
    for job in lab.records("fleet-jobs"):
        assert (job["status"], job["attempts"], "reserve_weekly" in job["reason"]) == ("pending", 0, True)
    assert len(lab.api("/requests")) == calls
    lab.run("fleet-send", "first", "-m", "mine")
    second.sweep_until("finished")
    order = [request["prompt"] for request in lab.requests()]
    assert order.index("mine") < order.index("sooner") < order.index("later")
    assert first.prompts() == ["mine", "sooner"]


def test_a_session_that_crosses_the_reserve_is_paused_until_the_reset(lab):
    claude = lab.night(quota_keep="0").start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@bash sleep 200")
    claude.sweep_until("finished")
    lab.control(used={"7d": [0.95, 12]})
    assert [result["detail"][:6] for result in lab.sweep()] == ["paused"]
    assert (claude.record()["state"], claude.jobs()[1]["status"]) == ("idle", "pending")
    assert "paused it" in lab.run("fleet-handoff").stdout
    claude.sweep_until("finished", job=1)
    assert claude.prompts()[-1].startswith("Continue")
