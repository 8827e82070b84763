"""Every kind of job has the night's safeguards, and goes out at once. On the real Claude Code."""

import json
import signal
import time

import pytest
from lab import Session, until

from fleet.model.rules import changes
from fleet.night import delivery, due, presence
from fleet.sessions import scan
from fleet.setup import config
from fleet.store import database, jobs
from fleet.system.power import on_mains

MANUAL = ["--", "--permission-mode", "manual"]
BASH = [*MANUAL, "--allowedTools", "Bash"]


def driven(lab, *script, flags=BASH, **settings):
    lab.night(drive_enabled=True, **settings).control(next=script)
    return Session(lab, lab.one("fleet-spawn", "--name", "one", "--goal", "Do it", "--drive", *flags)["id"])


def resumes(session):
    return [prompt for prompt in session.prompts() if prompt.startswith("Continue the task")]


def waiting_for_you(lab):
    return [one["name"] for one in lab.records("fleet-report", "--json") if one["report"]["needs_you"]]


def test_a_driven_goals_requests_are_denied_in_every_cycle(lab):
    lab.log_in().verdicts("progress", "done")
    claude = driven(lab, "@bash touch a", "@say no", "@bash touch b", "@say no", flags=MANUAL, resume_gate_wait="2s")
    own = lab.start("own")
    claude.becomes("done")
    own.ask("@bash touch c", "gate")
    assert lab.one("fleet-scan", "one")["unattended"]
    assert "Denied requests:\n  - Bash: touch a\n  - Bash: touch b" in lab.run("fleet-handoff").stdout
    lab.sweep()
    assert (own.record()["state"], list(lab.project.glob("?"))) == ("gate", [])


@pytest.mark.parametrize("work", ["@slow 90", "@hang"])
def test_a_driven_turn_is_paused_inside_the_reserve_and_goes_on(lab, work):
    lab.log_in().verdicts("done")
    claude = driven(lab, work, quota_keep="1s")
    until(claude.requests)
    claude.becomes("run")
    lab.control(used={"7d": [0.95, 10]})
    assert [result["detail"][:6] for result in lab.sweep()] == ["paused"]
    assert (claude.record()["state"], waiting_for_you(lab)) == ("idle", [])
    claude.becomes("done")
    first, second = claude.prompts()
    # A prompt that had no answer at all has left the conversation, so there is nothing to continue.
    assert second == first if work == "@hang" else second.startswith("Continue the task")


@pytest.mark.parametrize("work", ["@slow 90", "@bash echo; sleep 90"])
def test_a_driven_turn_that_is_killed_is_resumed_once(lab, work):
    lab.verdicts("progress", "done")
    claude = driven(lab, work)
    until(claude.requests)
    claude.kill()
    assert waiting_for_you(lab) == ["one"]
    until(lambda: lab.sweep() is not None and claude.record()["state"] == "done", 90)
    assert (len(resumes(claude)), len(claude.prompts()), waiting_for_you(lab)) == (1, 3, [])
    until(lambda: lab.sweep() is not None and not claude.entries(), what=lambda: "fleet's own process is closed")


def test_a_driven_session_that_dies_between_cycles_is_reopened(lab):
    claude = driven(lab)
    claude.becomes("idle", turn="ended")
    claude.kill()
    lab.verdicts("progress", "done")
    until(lambda: lab.sweep() is not None and claude.record()["state"] == "done", 90)
    assert [prompt[:14] for prompt in claude.prompts()] == ["Work towards t", "An independent"]


@pytest.mark.parametrize("end", ["SIGKILL", "reopened", "fleet-kill"])
def test_a_resumed_turn_that_is_killed_after_its_first_reply(lab, end):
    claude = lab.night().start("one", "--allowedTools", "Bash").limit(1)
    claude.kill()
    lab.control(next=["@bash echo; sleep 90"])
    claude.sweep_until("finished")
    if end == "fleet-kill":
        lab.run("fleet-kill", claude.id)
    else:
        claude.kill()
    if end == "reopened":
        lab.run("fleet-attach", "--background", claude.id)
    for _ in range(4):
        lab.sweep()
    assert len(resumes(claude)) == len(claude.jobs()) == (1 if end == "fleet-kill" else 2)


def test_limits_do_not_use_up_the_tries_for_an_outage(lab):
    claude = lab.night(resume_transient_after="0", resume_transient_attempts=2, resume_retry_after="1s").start("one")
    claude.limit(1, lift=False).kill()
    until(lambda: time.time() > claude.requests()[0]["at"] + 2)
    lab.control(limit_s=4, next=["@status 529"])
    until(lambda: lab.sweep() is not None and claude.jobs()[0]["attempts"])
    assert claude.sweep_until("finished")["attempts"] >= 3


@pytest.mark.parametrize("dead", [False, True])
def test_a_prompt_that_a_hook_blocks_is_held_until_it_is_released(lab, dead):
    lab.program("guard", 'grep -q forbidden || exit 0; echo >> "$TMPDIR/tries"; [ -e "$TMPDIR/allowed" ] || exit 2')
    hook = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "guard"}]}]}
    (lab.account / "settings.json").write_text(json.dumps({"hooks": hook}))
    claude, other = lab.night().start("one"), lab.start("other")
    claude.ask("@say hi")
    if dead:
        claude.kill()
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "forbidden")
    lab.run("fleet-schedule", "other", "--at", "now", "-m", "fine")
    for _ in range(5):
        lab.sweep()
    assert (claude.jobs()[0]["held"], (lab.tmp / "tries").read_text(), other.prompts()) == (True, "\n", ["fine"])
    assert (len(lab.notified("resume")), waiting_for_you(lab)) == (1, ["one"])
    assert "is held" in lab.run("fleet-wait", claude.id, "--until", "done", status=1).stderr
    (lab.tmp / "allowed").touch()
    lab.sh(lab.notified("resume")[0]["hint"])
    claude.sweep_until("finished")
    assert (claude.prompts(), len(claude.jobs())) == (["@say hi", "forbidden"], 1)
    assert dead or claude.box().split() == ["❯"]


def test_a_hold_for_a_launch_lifts_with_its_cause_and_a_release_adds_no_prompt(lab):
    claude = lab.night().start("one")
    claude.ask("@say hi")
    claude.kill()
    no_login = {"env": {"CLAUDE_CODE_OAUTH_TOKEN": None}}
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "later", **no_login)
    until(lambda: "waits for a sweep" in claude.jobs()[0]["reason"])
    assert lab.notified() == []
    for _ in range(2):
        lab.sweep(**no_login)
    assert (claude.jobs()[0]["held"], claude.jobs()[0]["attempts"], len(lab.notified())) == (True, 0, 1)
    assert "released its prompt" in lab.one("fleet-schedule", "one", "--at", "now", **no_login)["detail"]
    until(lambda: lab.sweep(**no_login) is not None and claude.jobs()[0]["held"])
    claude.sweep_until("finished")
    assert (claude.prompts(), len(claude.jobs())) == (["@say hi", "later"], 1)


def test_jobs_go_out_when_they_are_due_with_one_sleeper_that_ends(lab):
    sessions = [lab.night().start(name) for name in ("one", "two")]
    lab.run("fleet-schedule", "one", "--at", "1h", "-m", "much later")
    assert lab.steps() == []
    lab.run("fleet-schedule", "one", "--at", "8s", "-m", "second")
    lab.run("fleet-schedule", "two", "--at", "4s", "-m", "first")
    assert len(lab.steps()) == 1
    until(lambda: [session.prompts() for session in sessions] == [["second"], ["first"]])
    until(lambda: not lab.steps())


def test_an_overload_is_resumed_by_its_hook_alone(lab):
    claude = lab.log_in().night(resume_transient_after="2s").start("one")
    claude.type("@status 529")
    until(lambda: [job["status"] for job in claude.jobs()] == ["finished"])
    until(lambda: not lab.steps())
    assert len(resumes(claude)) == 1


def test_a_step_without_the_login_leaves_the_turn_to_the_sweep(lab):
    lab.verdicts("done")
    claude = driven(lab)
    for turn in range(4):
        claude.becomes("idle", turn="ended")
        until(lambda: not lab.steps())
        lab.run("fleet-send", "one", "-m", f"@say {turn}")
    claude.becomes("idle", last_reply="3")
    until(lambda: not lab.steps())
    assert (claude.record()["goal"]["unjudged"], lab.notified()) == (None, [])
    for _ in range(4):
        assert (
            "is not set here" in lab.run("fleet-oracle", "one", env={"CLAUDE_CODE_OAUTH_TOKEN": None}, status=1).stderr
        )
    lab.sweep()
    claude.becomes("done")


def test_a_judged_session_is_idle_enough_for_a_pipe(lab):
    lab.log_in().night().verdicts("done")
    lab.control(next=["@bash touch x"])
    pipe = "fleet-spawn --name one --goal x --check 'sleep 2' -- --allowedTools Bash"
    pipe += " | fleet-wait --until idle | fleet-oracle | jq -r .state"
    assert lab.sh(pipe) == lab.sh("fleet-wait one --until idle | jq -r .state") == "done\n"
    assert len([request for request in lab.requests() if request["structured"]]) == 1


def test_a_send_that_waits_in_the_queue_does_not_end_the_driving(lab, monkeypatch):
    claude = driven(lab, "@slow 6")
    claude.becomes("run")
    assert "queued" in lab.one("fleet-send", "one", "-m", "@say mine")["detail"]
    claude.becomes("idle", last_reply="mine")
    monkeypatch.setattr("fleet.model.rules.presence.TRANSCRIPT_SLACK", 1)  # as if it had waited for minutes
    monkeypatch.setattr("fleet.model.rules.presence.PROMPT_LIFETIME", 2)
    facts = scan.facts_of(config.load(), claude.id)
    assert not presence.catch_up(facts)
    assert claude.record()["goal"]["drive"]


def test_drive_with_the_setting_off_says_so(lab):
    spawned = lab.night().one("fleet-spawn", "--goal", "x", "--drive")
    assert "drive.enabled" in spawned["detail"]
    assert not Session(lab, spawned["id"]).record()["unattended"]


def test_the_machine_stays_awake_while_a_driven_turn_runs(lab):
    for name in "caffeinate", "systemd-inhibit":
        lab.program(name, "exec sleep 987")
    claude, other = driven(lab, "@slow 90"), lab.start("other")
    lab.run("fleet-schedule", other.id, "--at", "2d")
    lab.sweep()
    until(lambda: bool(lab.processes("987")) == on_mains())
    lab.run("fleet-stop", claude.id)
    lab.sweep()
    until(lambda: not lab.processes("987"))


def test_one_jobs_exception_does_not_end_the_pass(lab, monkeypatch):
    broken, fine = lab.night().start("broken"), lab.start("fine")
    check = delivery.check
    monkeypatch.setattr(delivery, "check", lambda act, job: 1 / 0 if act.id == broken.id else check(act, job))
    for name, value in lab.env.items():
        monkeypatch.setenv(name, value)
    for session in broken, fine:
        jobs.add(changes.new(session.id, "prompt", time.time(), time.time(), "due") | {"text": "hello"})
    results = list(due.run(config.load(), dry_run=False))
    assert [(result["id"], result["ok"]) for result in results[:2]] == [(broken.id, False), (fine.id, True)]
    assert (broken.jobs()[0]["held"], len(lab.notified("resume")), fine.prompts()) == (True, 1, ["hello"])
    (log,) = lab.faults()
    assert "ZeroDivisionError" in log
    (lab.home / ".local/state/fleet/sweep.log").unlink()
    broken.sweep_until("finished")


def test_a_request_that_the_person_approves_while_the_store_is_locked_is_not_reported_as_denied(lab):
    claude = driven(lab, "@bash touch a", "@bash sleep 3", "@bash touch b", flags=MANUAL, resume_gate_wait="1s")
    until(lambda: "deny" in lab.run("fleet-log").stdout)
    with database.Transaction():
        claude.status("busy")
        until(lambda: "touch b" in json.dumps(claude.transcript()))
        claude.status("waiting")
        claude.pane = claude.entries()[0]["tmux"].rpartition(".")[2]
        claude.press("1")
        until((lab.project / "b").exists)
    until(lambda: not lab.processes("fleet-hook"))
    assert lab.one("fleet-report", "--json")["report"]["denied"] == ["Bash: touch a"]


@pytest.mark.parametrize("escape", [True, False])
def test_a_closed_terminal_is_resumed_unless_escape_had_stopped_its_turn(lab, escape):
    claude = driven(lab, "@hang")
    until(claude.requests)
    if escape:
        claude.pane = claude.entries()[0]["tmux"].rpartition(".")[2]
        claude.keys("Escape")
        claude.status("idle")
    until(lambda: time.time() > claude.entries()[0]["statusUpdatedAt"] / 1000 + 2.5)
    lab.sweep()
    claude.kill(signal.SIGHUP)
    for _ in range(2):
        lab.sweep()
    assert (len(resumes(claude)), claude.record()["goal"]["drive"]) == (0 if escape else 1, not escape)


def test_a_waiting_cycle_gives_way_to_new_terms_and_to_fleet_stop(lab):
    lab.verdicts("progress", "progress")
    lab.control(used={"7d": [0.95, 9000]})
    claude = driven(lab)
    lab.sh("fleet-wait one --until idle | fleet-oracle | fleet-drive", status=1)
    lab.sh("fleet-goal one --done-when 'Another' | fleet-oracle | fleet-drive", status=1)
    assert [(job["status"], "Done when: Another" in job["text"]) for job in claude.jobs()] == [
        ("cancelled", False),
        ("pending", True),
    ]
    assert "ended its driving" in lab.one("fleet-stop", "one")["detail"]
    assert (claude.jobs()[1]["status"], claude.record()["goal"]["drive"]) == ("cancelled", False)


def test_a_waiting_cycle_gives_way_to_a_new_goal(lab):
    lab.verdicts("progress")
    lab.control(used={"7d": [0.95, 9000]})
    claude = driven(lab)
    lab.sh("fleet-wait one --until idle | fleet-oracle | fleet-drive", status=1)
    assert "when its next turn ends" in lab.one("fleet-goal", "one", "--goal", "Another", "--drive")["detail"]
    claude.sweep_until("cancelled")
    assert len(claude.jobs()) == len(claude.prompts()) == 1


def test_fleet_drive_reports_a_cycle_that_the_hook_sent_first(lab):
    lab.log_in().verdicts("progress")
    claude = driven(lab, "@say one", "@hang")
    until(lambda: len(claude.prompts()) == 2)
    assert lab.one("fleet-drive", "one")["detail"] == "cycle 2 of 12 has started already"
    lab.refusal("fleet-drive", "one")


def test_a_sleeper_without_the_login_leaves_the_job_to_one_that_has_it(lab):
    claude = lab.night().start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "hello", env={"CLAUDE_CODE_OAUTH_TOKEN": None})
    until(lambda: "waits for a sweep" in claude.jobs()[0]["reason"] and not lab.steps())
    lab.run("fleet-schedule", "one", "--at", "2h", "-m", "later")
    until(lambda: claude.prompts() == ["hello"])


def test_a_fault_of_the_machine_holds_the_job_and_ends_the_sleeper(lab):
    claude = lab.night().start("one")
    (lock := lab.home / f".local/state/fleet/locks/{claude.id}.lock").parent.mkdir(exist_ok=True)
    lab.run("fleet-schedule", "one", "--at", "3s", "-m", "hello")
    lock.mkdir()
    until(lambda: claude.jobs()[0]["held"] and not lab.steps())
    assert len(lab.notified("resume")) == 1
    lock.rmdir()
    claude.sweep_until("finished")


def test_a_job_that_is_stopped_for_churn_fails_and_says_so(lab):
    claude = lab.night(state_stall_after="1s", resume_churn_after="1s").start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@hang")
    until(claude.requests)
    until(lambda: lab.run("fleet-reap").stdout)
    assert (claude.jobs()[0]["status"], waiting_for_you(lab)) == ("failed", ["one"])
    assert ["no progress" in event["detail"] for event in lab.notified("finished")] == [True]


def test_escape_in_a_turns_stop_hooks_leaves_it_ended(lab):
    hook = {"Stop": [{"hooks": [{"type": "command", "command": 'touch "$TMPDIR/stopping"; sleep 60'}]}]}
    (lab.account / "settings.json").write_text(json.dumps({"hooks": hook}))
    claude = lab.start("one")
    claude.type("@say All done")
    until((lab.tmp / "stopping").exists)
    claude.keys("Escape")
    until(lambda: "interrupted by user" in json.dumps(claude.transcript()))
    assert claude.becomes("idle")["turn"] == "ended"
