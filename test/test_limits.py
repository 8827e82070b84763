import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import parse
from made_up import error, user

from fleet.agents.claude import limits
from fleet.sessions import facts
from fleet.system import times

CASES = parse((Path(__file__).parent / "data/limit-messages.jsonl").read_text(encoding="utf-8"))


def failure(text, at):
    return facts.failure_record(limits.failure_in(text, at))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:50])
def test_public_spellings(case, monkeypatch):
    monkeypatch.setenv("TZ", case["local_tz"])
    time.tzset()
    found = failure(case["text"], times.epoch(case["at"]))
    assert (found["kind"], found["resets_at"]) == (case["kind"], case["resets_at"])


@pytest.mark.parametrize(
    ("reset", "expected"),
    [
        ("resets Jan 1, 2027, 10:53pm (UTC)", "2027-01-01T22:53"),
        ("resets Jan 2 at 7 PM", "2027-01-02T19:00"),
        ("resets 2 January, 09:30 (Europe/Berlin)", "2027-01-02T08:30"),
        ("resets Jan 3", "2027-01-03T00:00"),
        ("resets tomorrow at 3 p.m. PST", "2026-12-31T23:00"),
        ("resets Thursday 9am (America/Argentina/Buenos_Aires)", "2026-12-31T12:00"),
        ("resets 2am", "2026-12-31T02:00"),
        ("resets 1:59am", "2027-01-01T01:59"),
        ("resets at midnight", "2027-01-01T00:00"),
        ("resets 14:00 (UTC+5:30)", "2026-12-31T08:30"),
        ("resets 2027-01-01T10:00:00+02:00", "2027-01-01T08:00"),
        ("resets 2027-01-01T10:00:00Z", "2027-01-01T10:00"),
        ("resets in 1h 30m", "2026-12-31T03:30"),
        ("try again in 2 days, 3 hours and 5 minutes", "2027-01-02T05:05"),
        ("try again in an hour, or sooner with extra usage", "2026-12-31T03:00"),
        ("resets at around 3pm local time (Asia/Tokyo) and/or upgrade today", "2026-12-31T06:00"),
        ("resets at Mon 9am. You may upgrade today", "2027-01-04T09:00"),
        ('resets: "2027-01-01T10:00:00Z"', "2027-01-01T10:00"),
        ("resets tomorrow at midnight", "2027-01-01T00:00"),
        ("resets Mar 28, 2:30am (Europe/Berlin)", "2027-03-28T01:30"),
        ("resets Oct 31, 2:30am (Europe/Berlin)", "2027-10-31T00:30"),
        ("resets in 2 hours (7d window)", "2026-12-31T04:00"),
        ("resets in about 1,800 seconds", "2026-12-31T02:30"),
        ("resets 3pm (PST8PDT)", "2026-12-31T23:00"),
        ("resets at 3pm - Jan 8", "2027-01-08T15:00"),
        ("resets 3pm local time on Friday", "2027-01-01T15:00"),
        ("resets 2027-01-05 09:00:00 +0000 UTC", "2027-01-05T09:00"),
        ("resets in 1 hr. 30 min.", "2026-12-31T03:30"),
        ("resets in 2 hours &  30 minutes", "2026-12-31T04:30"),
        ("resets 3pm +0100 CET on Jan 7", "2027-01-07T14:00"),
        ("resets 3pm - 5pm", "2026-12-31T15:00"),
        ("resets 3pm XYT", None),
        ("resets 3pm (Mars/Olympus)", None),
        ("resets 3pm IST", None),
        ("resets 01/02 3pm", None),
        ("resets 25pm", None),
        ("resets soon", None),
    ],
)
def test_other_forms(reset, expected):
    found = failure(f"You've reached your Sonnet limit · {reset}", times.epoch("2026-12-31T02:00:20Z"))
    assert (found["kind"], found["resets_at"] and found["resets_at"][:16]) == ("usage", expected)


def test_the_records_own_time_wins_over_its_text(history):
    quota = {"status": "rejected", "resetsAt": 2_000_000_000}
    history.write(user("go"), error("You've hit your limit · resets 3pm (UTC)", quotaLimits=quota))
    assert history.session()["failure"]["resets_at"] == "2033-05-18T03:33:20Z"


WORDS = [
    "resets ",
    "in ",
    "at ",
    "Feb ",
    "30",
    "9",
    "0",
    ":",
    "am",
    "pm",
    " ",
    "(",
    ")",
    "UTC",
    "+",
    "-",
    "/",
    "h",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12))
def test_no_text_breaks_the_reader(words):
    assert failure("Usage limit reached, resets " + "".join(words), 1.8e9)["kind"] == "usage"
