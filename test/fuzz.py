"""Mutate real inputs, for the transcript reader and the parsers of limits and times.

fuzz.py [SECONDS]     for each of the three
"""

import json
import os
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from made_up import ID, call, encode, error, record, reply, result, user

from fleet.agents.claude import conversation, limits, registry, summaries
from fleet.model.rules import state
from fleet.sessions import facts, piped
from fleet.setup import config
from fleet.system import records, wallclock
from fleet.views import detail, table
from fleet.views.layout import Layout

MESSAGES = [
    json.loads(line)["text"] for line in (Path(__file__).parent / "data/limit-messages.jsonl").open(encoding="utf-8")
]
TIMES = ["3am", "in 2h 30m", "2027-02-01T03:00:00+01:00", "Mon 9:15 pm (Europe/Berlin)", "tomorrow noon", "Feb 29"]
TIMES += ["tonight at 1", "next Friday 9.30pm UTC+5:30", "25.01.2027 24:00", "an hour and a half", "in 3 days 9am"]
ODD = [
    None,
    True,
    -1,
    10**30,
    1.5,
    "",
    "x",
    "\ud83d",
    [],
    [None],
    {},
    {"type": "text"},
    "0001-01-01T00:00:00+23:00",
    "9999-12-31T23:59:59-23:00",
]
NOW = 1.8e9


def splice(rng, text, others):
    for _ in range(rng.randint(1, 4)):
        other, at = rng.choice(others), rng.randint(0, len(text))
        start = rng.randint(0, len(other))
        text = (
            text[:at]
            + other[start : start + rng.randint(0, 12)] * rng.choice([1, 1, 1, 30])
            + text[at + rng.randint(0, 6) :]
        )
    return text


def warp(rng, value):
    if rng.random() < 0.03:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: warp(rng, item) for key, item in value.items() if rng.random() > 0.02}
    return [warp(rng, item) for item in value] if isinstance(value, list) else value


def transcripts(rng):
    whole = [user("go", origin={"kind": "human"}), call(), result(), reply(), call(tool="AskUserQuestion")]
    whole += [error(rng.choice(MESSAGES), quotaLimits={"resetsAt": NOW}), record("custom-title", customTitle="name")]
    whole += [
        record("system", subtype=kind, content="continue automatically")
        for kind in ("informational", "compact_boundary")
    ]
    data = encode(*(warp(rng, rng.choice(whole)) for _ in range(rng.randint(1, 8))))
    with tempfile.NamedTemporaryFile() as file:
        file.write(splice(rng, data, [data, bytes(range(256))]) if rng.random() < 0.3 else data)
        file.flush()
        process = {"pid": 1, "status": rng.choice(["busy", "waiting"]), "waiting_for": None, "since": None}
        summary = summaries.summarise({"account": "/", "session": ID, "files": {file.name: (0, 0, 0, 0)}})[1]
        sources = facts.Sources(ID, "/", summary)
        sources.holder = rng.choice([None, registry.holder({}, process)])
        session = state.add(json.loads(records.encode(facts.of(sources)["session"])), config.defaults(), NOW)
        Layout([], 80, False).line(table.row(session, config.defaults(), NOW))
        list(detail.top(session, False))
        assert all(isinstance(said, str) for *_, said in conversation.entries(file.name))
    assert session["output_tokens"] >= 0


def limit_messages(rng):
    failure = facts.failure_record(limits.failure_in(splice(rng, rng.choice(MESSAGES), MESSAGES + TIMES), NOW))
    assert failure["kind"] == "usage" or failure["resets_at"] is None
    state.add(piped.session_from({"id": "x", "failure": failure}), config.defaults(), NOW)


def times_(rng):
    with suppress(ValueError):  # which is how it says no
        when = wallclock.moment(splice(rng, rng.choice(TIMES), TIMES + MESSAGES), NOW)
        assert when == "reset" or when >= NOW - 60


TARGETS = [transcripts, limit_messages, times_]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ["HOME"] = home
        for target in TARGETS:
            deadline, seed = time.monotonic() + float([*sys.argv, 40][1]), 0
            while time.monotonic() < deadline:
                try:
                    target(random.Random(seed := seed + 1))
                except Exception as fault:
                    fault.add_note(f"{target.__name__}, seed {seed}")
                    raise
            print(f"{target.__name__}: {seed:,} inputs, no fault")
