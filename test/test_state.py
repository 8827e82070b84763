"""fleet-state on piped records, and the settings."""

import json

import pytest
from lab import parse

IDLE, BUSY = {"pid": 1, "status": "idle"}, {"pid": 1, "status": "busy"}
LIMIT = {"kind": "usage", "resets_at": None}


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"process": None, "failure": LIMIT}, "limited"),
        ({"process": BUSY, "failure": LIMIT}, "run"),
        ({"process": IDLE, "failure": LIMIT, "gate": {"kind": "dialog"}}, "limited"),
        ({"process": IDLE, "failure": LIMIT, "gate": {"kind": "permission"}}, "gate"),
        ({"process": None, "gate": {"kind": "permission"}}, "gone"),
        ({"process": None, "failure": {"kind": "fatal"}, "goal": {"verdict": "done"}}, "error"),
        ({"process": None, "goal": {"verdict": "done", "halted": "budget"}}, "done"),
        ({"process": IDLE, "goal": {"verdict": "done", "current": False}}, "idle"),
        ({"process": BUSY, "goal": {"verdict": "done"}}, "run"),
        ({"process": IDLE, "goal": {"verdict": "rejected"}}, "drift"),
        ({"process": None, "goal": {"verdict": "progress", "halted": "budget"}}, "halted"),
        ({"process": BUSY, "turn": "open", "last_activity": "2020-01-01T00:00:00Z"}, "stalled"),
        ({"process": {"status": "unknown"}, "turn": "ended"}, "idle"),
    ],
)
def test_the_first_state_that_fits(bare, fields, state):
    session = bare.one("fleet-state", stdin=[{"id": "x", "mine": [1], **fields}])
    assert (session["state"], session["mine"]) == (state, [1])
    assert session["reason"]


def test_a_bad_line_is_reported_and_the_rest_go_on(bare):
    lines = [
        '\ufeff{"id": "a"}\r',
        "",
        "oops",
        "[]",
        '{"id": "b", "process": 3}',
        '{"x": 1}',
        '{"id": "b", "process": {"status": "Busy"}}',
        "x" * (17 << 20),
    ]
    done = bare.run("fleet-state", stdin="\n".join([*lines, '{"id": "c"}']), status=1)
    assert [record["id"] for record in parse(done.stdout)] == ["a", "c"]
    assert [line.split(":")[1] for line in done.stderr.splitlines()] == [f" line {n}" for n in range(3, 9)]


def configure(lab, text):
    path = lab.home / ".config/fleet/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def test_a_variable_overrides_the_file(bare):
    stale = json.dumps({"id": "x", "process": BUSY, "turn": "open", "last_activity": "2020-01-01T00:00:00Z"})
    configure(bare, '\ufeff[state]\r\nstall_after = "9000d"\r\n')
    assert bare.one("fleet-state", stdin=stale)["state"] == "run"
    assert bare.one("fleet-state", stdin=stale, env={"FLEET_STATE_STALL_AFTER": "1h 30m"})["state"] == "stalled"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[state]\nstall_after = 10", "state.stall_after"),
        ('[state]\nstal_after = "1m"', "did you mean state.stall_after"),
        ('[goal]\nbudget = "lots"', "goal.budget"),
        ("[goal]\nbudget = 500.000", "thousands or decimals"),
        ('[resume]\nmax_unattended = "30m"', "m is minutes"),
        ('[scan]\nconfig_dirs = ["relative"]', "scan.config_dirs"),
        ("[state\n", "line 1"),
    ],
)
def test_a_bad_setting_is_named(bare, text, named):
    configure(bare, text)
    assert named in bare.run("fleet-scan", status=2).stderr
