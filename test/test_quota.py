"""Readings and the reserve."""

import time

import pytest
from lab import CLAUDE, Session, until

from fleet.system import times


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
    driven = lab.one("fleet-spawn", "--goal", "x", "--drive")
    lab.control(used={"7d": [0.95, 25]}, verdicts=[{"verdict": "progress", "reason": "more"}])
    lab.run("fleet-schedule", "second", "--at", "now", "-m", "later")
    lab.run("fleet-schedule", "first", "--at", "now", "-m", "sooner", "--priority", "1")
    judged = lab.records("fleet-oracle", stdin=lab.records("fleet-wait", "--until", "idle", stdin=[driven]))
    assert "reserve" in lab.refusal("fleet-drive", stdin=judged)["detail"]
    calls = len(lab.api("/requests"))
    lab.sweep()
    waiting = [(job["status"], job["attempts"], job["held"], job["reason"][:8]) for job in lab.records("fleet-jobs")]
    assert waiting == [("pending", 0, False, "the week")] * 3
    assert len(lab.api("/requests")) == calls
    lab.run("fleet-send", "first", "-m", "mine")
    until(lambda: {job["status"] for job in lab.records("fleet-jobs")} == {"finished"})
    order = [request["prompt"] for request in lab.requests()]
    assert order.index("mine") < order.index("sooner") < order.index("later")
    assert (first.prompts(), second.prompts()) == (["mine", "sooner"], ["later"])


@pytest.mark.parametrize("fault", ["no login", "the call fails"])
def test_a_job_waits_while_the_quota_cannot_be_read(lab, fault):
    lab.program("claude", f'[ "$1" != --print ] || [ ! -e "$TMPDIR/down" ] || exit 1; exec {CLAUDE} "$@"')
    claude = lab.night(quota_keep="1s").start("one")
    lab.control(used={"7d": [0.2, 9000]})
    env = {"CLAUDE_CODE_OAUTH_TOKEN": None} if fault == "no login" else {}
    if not env:
        (lab.tmp / "down").touch()
        claude = Session(lab, lab.one("fleet-spawn", "--name", "wrapped")["id"])
    lab.run("fleet-schedule", claude.id, "--at", "now", "-m", "hello", env=env)
    for _ in range(2):
        lab.sweep(env=env)
    (job,) = claude.jobs()
    assert (job["status"], job["attempts"], job["held"], claude.prompts()) == ("pending", 0, False, [])
    assert "quota cannot be read" in job["reason"]
    assert "1 waiting for you" in lab.run("fleet-report").stdout
    assert "moved its prompt" in lab.one("fleet-schedule", claude.id, "--at", "now", env=env)["detail"]
    (lab.tmp / "down").unlink(missing_ok=True)
    claude.sweep_until("finished")
    assert (claude.prompts(), len(claude.jobs())) == (["hello"], 1)


def test_at_reset_takes_the_time_from_a_reading(lab, claude):
    lab.night().control(used={"5h": [0.4, 4000], "7d": [0.1, 86400]})
    lab.run("fleet-schedule", "one", "--at", "reset", "-m", "later")
    assert claude.jobs()[0]["due"] == lab.one("fleet-quota")["five_hour"]["resets_at"]


def test_a_session_that_crosses_the_reserve_is_paused_until_the_reset(lab):
    claude = lab.night(quota_keep="0").start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@bash echo; sleep 200")
    claude.sweep_until("finished")
    lab.control(used={"7d": [0.95, 12]})
    assert [result["detail"][:6] for result in lab.sweep()] == ["paused"]
    assert (claude.record()["state"], claude.jobs()[1]["status"]) == ("idle", "pending")
    assert "paused it" in lab.run("fleet-handoff").stdout
    claude.sweep_until("finished", job=1)
    assert claude.prompts()[-1].startswith("Continue")


def test_a_session_that_is_paid_by_use_needs_no_reading(lab):
    lab.program("claude", f'[ "$1" != --print ] || exit 1; exec {CLAUDE} "$@"')
    lab.env["ANTHROPIC_AUTH_TOKEN"] = lab.env.pop("CLAUDE_CODE_OAUTH_TOKEN")
    claude = Session(lab, lab.night().one("fleet-spawn")["id"])
    lab.run("fleet-schedule", claude.id, "--at", "now", "-m", "hello")
    claude.sweep_until("finished")
