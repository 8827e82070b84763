"""The rules for jobs, which are pure, and the times that people write."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.actions import schedule
from fleet.night import jobs, machine, queue
from fleet.setup import config
from fleet.system import times

SETTINGS = config.defaults()
T = 1_800_000_000
MOMENTS = st.integers(T - 200_000, T + 200_000)  # in any order: clocks jump both ways
FAILURES = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["usage", "transient", "fatal"]),
        "at": MOMENTS,
        "resets_at": st.none() | MOMENTS,
        "message": st.just("it failed"),
        "scripted": st.just(False),
    }
)
CALM = {"failure": None, "person": (0, ""), "prompted": 0, "replied": 0, "alive": True, "busy": False, "changed": 0}
CALM |= {"waits": None, "sat_out": 0, "halted": None, "branch": "main", "own_branch": "main", "late_because": "x"}
CALM |= {"received": False, "answered": False, "failed_since": False}
VARIED = {name: st.booleans() for name in ("alive", "busy", "received", "answered", "failed_since")}
VARIED |= {"failure": FAILURES, "person": st.tuples(MOMENTS, st.just("you did")), "replied": MOMENTS}
VARIED |= {"sat_out": st.integers(0, 4), "waits": st.just("it waits"), "branch": st.just("other")}
SITUATIONS = st.fixed_dictionaries({}, optional=VARIED).map(lambda varied: CALM | varied)


def resume(**more):
    return jobs.new("s", T, T - 100, "waits", **{"by": "auto", "cause": "usage", "branch": "main"} | more)


@given(st.sampled_from([None, "text"]), st.lists(st.tuples(SITUATIONS, MOMENTS), max_size=40))
def test_what_holds_through_any_history(text, steps):
    job, delivered = resume(text=text), False
    for now_is, now in steps:
        delivered = delivered or (job["status"] == "running" and now_is["received"])
        now_is = now_is | {"received": now_is["received"] or delivered}  # a transcript does not forget
        new, send = jobs.advance(job, now_is, SETTINGS, now)
        assert new["reason"]
        if job["status"] not in jobs.ACTIVE:
            assert (new, send) == (job, False)
        if job["held"]:
            assert not send
        if new["status"] == "finished" != job["status"]:
            assert now_is["answered"] or now_is["replied"] > new["failed_at"]
        if send:
            assert new["status"] == "pending"
            assert new["due"] <= now
            assert not (now_is["busy"] or now_is["waits"] or now_is["branch"] == "other")
            assert new["text"] or now_is["person"][0] <= new["created"]
            assert not (delivered and new["text"]), "a prompt that arrived is never sent again"
            new = jobs.start(new, now, 0, "said")
        assert new["attempts"] <= SETTINGS["resume.max_attempts"]
        job = new


@pytest.mark.parametrize(("kind", "attempts"), [("usage", 12), ("transient", 3), ("fatal", 1)])
def test_a_failure_that_stays_reaches_its_ceiling(kind, attempts):
    job = resume()
    while job["status"] == "pending":
        now = job["due"]
        failed = {"failure": {"kind": kind, "at": now, "resets_at": None, "message": "no"}, "failed_since": True}
        job, _ = jobs.advance(jobs.start(job, now, 0, ""), CALM | failed | {"received": True}, SETTINGS, now)
    assert (job["status"], job["attempts"]) == ("failed", attempts)


@pytest.mark.parametrize(
    ("now_is", "now", "word"),
    [({}, T + 13 * 3600, "13h late"), ({"sat_out": 3}, T - 50, "3 limits"), ({"branch": "b"}, T, "branch")],
)
def test_holds(now_is, now, word):
    job, send = jobs.advance(resume(), CALM | now_is, SETTINGS, now)
    assert (job["status"], send) == ("pending", False)
    assert word in job["held"]


@pytest.mark.parametrize(
    ("now", "why"),
    [((9000, 50, 8000), "was off"), ((9000, 400, 0), "slept"), ((9000, 8100, 0), "did not run")],
)
def test_why_a_resume_is_late(now, why):
    last = {"at": 1000, "awake": 100, "boot": 0}
    assert why in machine.late_because(last, dict(zip(last, now, strict=True)))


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
    assert times.iso(schedule.moment(text, T))[:16] == expected


@pytest.mark.parametrize("text", ["3", "soon", "yesterday 3pm", "3pm next week", "2020-01-01", "01/02", "25:00", "-2h"])
def test_a_time_that_is_unclear_or_past_is_refused(text):
    with pytest.raises(ValueError, match=text):
        schedule.moment(text, T)


def test_a_delayed_prompt_keeps_its_place_in_line():
    first, second = (jobs.new("s", T + n, T, "waits", text="text", n=n) for n in (1, 2))
    assert [job["n"] for job in queue.in_line([first | {"due": T + 999}, second])] == [1, 2]


def test_a_prompt_that_fails_is_not_cancelled_by_what_the_person_did_before_it():
    job = jobs.start(jobs.new("s", T, T - 100, "waits", text="text"), T, 0, "text")
    failure = {"kind": "transient", "at": T + 1, "resets_at": None, "message": "no"}
    now_is = CALM | {"failure": failure, "received": True, "failed_since": True, "person": (T - 50, "you typed")}
    assert jobs.advance(job, now_is, SETTINGS, T + 2)[0]["status"] == "pending"
