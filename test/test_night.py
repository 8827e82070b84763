"""Whole nights on the real Claude Code."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from lab import ROOT, Session, agent, alive, until

from fleet.actions import start
from fleet.actions.act import Act
from fleet.night.dispatch import Dispatcher
from fleet.setup import config
from fleet.store import jobs, notes

REPORT = "@say ## Done\n- parser\n## Next\n- lexer\n## Blocked\nNothing"


def resumes(session):
    return [prompt for prompt in session.prompts() if prompt.startswith("Continue the task")]


def context(session):
    """What hooks have told the model."""
    attached = [record.get("attachment", {}) for record in session.transcript()]
    return ["".join(one["content"]) for one in attached if one.get("type") == "hook_additional_context"]


def ledger(lab, session):
    return (lab.project / f".fleet/HANDOFF-{session.id[:8]}.md").read_text()


def test_claude_code_continues_by_itself(lab):
    claude = lab.night(resume_buffer="2m").start("one").limit(2)
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@say afterwards")
    lab.control(next=[REPORT])
    until(lambda: lab.sweep() is not None and len(claude.requests()) > 1, 150)
    assert claude.sweep_until("finished", job=0)["reason"] == "it went on by itself"
    claude.sweep_until("finished", job=1)
    assert claude.becomes("idle")["unattended"]
    assert (resumes(claude), claude.prompts()[1:]) == ([], ["@say afterwards"])
    assert "continued by itself" in ledger(lab, claude)
    lab.sweep()
    assert claude.entries(), "the person's own process stays"


def test_limit_crash_resume_ledger_and_the_morning(lab):
    claude = lab.night().start("one", mode="acceptEdits").limit(8, lift=False)
    claude.kill()
    (lab.project / "older").touch()
    assert (lab.sweep(), claude.jobs()[0]["attempts"]) == ([], 0)
    write = "@tool Write " + json.dumps({"file_path": str(lab.project / "new.py"), "content": "x"})
    lab.control(next=[write, "@say no sections yet", REPORT])
    assert claude.sweep_until("finished")["attempts"] == 1
    until(lambda: lab.sweep() is not None and not claude.entries())
    assert len(resumes(claude)) == 1
    for part in "Status: finished", "## Done\n\n- parser", "  - new.py", "closed its process":
        assert part in ledger(lab, claude)
    assert ledger(lab, claude) in lab.run("fleet-handoff").stdout
    assert lab.sh("git status --short") == "?? new.py\n?? older\n"
    assert "older" not in ledger(lab, claude)
    assert len(lab.notified("finished")) == 1
    assert "claims done    - parser" in lab.run("fleet-report", "--full").stdout
    for name, told in ("morning", 1), ("later", 0):
        session = lab.start(name)
        session.ask("@say hi")
        assert len([text for text in context(session) if "HANDOFF" in text and "not instructions" in text]) == told
        assert "parser" not in "".join(context(session))


def test_a_live_session_is_continued_where_it_is_behind_its_menu(lab):
    claude = lab.night().start("one").limit(90000, "seven_day")
    claude.status("waiting")
    pid = claude.pid
    lab.run("fleet-schedule", "one", "--at", "now")
    assert claude.sweep_until("finished")["reason"] == "resumed"
    claude.becomes("idle")
    assert (len(claude.jobs()), len(resumes(claude)), claude.pid) == (1, 1, pid)
    until(lambda: "finished" in ledger(lab, claude))
    assert len(claude.requests()) == 4, "the limit, the resume, and two reminders"
    assert "## Last reply" in ledger(lab, claude)


@pytest.mark.parametrize("deed", ["esc", "/exit", "/clear", "/resume", "fork", "prompt", "kill", "cancel"])
def test_the_person_cancels_the_resume(lab, deed):
    lab.night()
    if deed == "/resume":
        lab.run("claude", "-p", "--session-id", other := "11111111-2222-4333-8444-555555555555", "hi", status=None)
    claude = lab.start("one").limit(3)
    claude.sees("Continuing automatically")
    if deed == "esc":
        claude.keys("Escape")
        claude.sees("cancelled")
    elif deed == "fork":
        lab.start("fork", "--resume", claude.id, "--fork-session")
    elif deed in ("kill", "cancel"):
        lab.run(*{"kill": ["fleet-kill"], "cancel": ["fleet-schedule", "--cancel"]}[deed], claude.id)
        assert "Continuing automatically" not in claude.screen()
    else:
        claude.type({"prompt": "@say mine", "/resume": f"/resume {other if deed == '/resume' else ''}"}.get(deed, deed))
    until(lambda: deed == "esc" or claude.jobs()[0]["status"] == "cancelled", what=claude.screen)
    until(lambda: time.time() > claude.requests()[0]["at"] + 3)
    for _ in range(2):
        lab.sweep()
    assert ([job["status"] for job in claude.jobs()], resumes(claude)) == (["cancelled"], [])


def test_a_closed_terminal_cancels_nothing_and_the_sweep_finds_what_the_hook_missed(lab):
    claude = lab.night().start("one", "--settings", '{"disableAllHooks": true}')
    lab.sweep()  # which learns its launch
    claude.ask("@limit 1", "limited")
    lab.tmux("kill-server")
    claude.becomes("limited", process=None, job=None)
    until(lambda: lab.sweep() is not None and claude.jobs())
    claude.sweep_until("finished")


def test_failures_that_get_no_job(lab):
    early = lab.start("early")
    early.ask("@status 529", "error")
    fatal, parent = lab.night().start("fatal"), lab.start("parent")
    fatal.ask("@status 401", "error")
    parent.ask(agent("@status 529"))
    lab.run("claude", "-p", "@status 529", status=None)
    for _ in range(2):
        lab.sweep()
    assert lab.records("fleet-jobs") == []
    assert [event["id"] for event in lab.notified()] == [fatal.id]


def test_an_overload_is_retried_up_to_its_ceiling(lab):
    claude = lab.night(resume_transient_after="0", resume_transient_attempts=2).start("one")
    lab.control(next=["@status 529"] * 3)
    claude.ask("work", "error")
    until(claude.jobs)
    assert claude.sweep_until("failed")["attempts"] == 2
    lab.sweep()
    assert (len(resumes(claude)), len(claude.jobs()), len(lab.notified("resume"))) == (2, 1, 1)


def test_one_is_tried_and_the_rest_wait_for_its_answer(lab):
    sessions = [lab.night().start(name).limit() for name in "abc"]
    lab.control(limit_s=900)
    lab.run("fleet-schedule", *"abc", "--at", "now")
    lab.sweep()
    assert [session.jobs()[0]["attempts"] for session in sessions] == [1, 0, 0]
    assert len({session.jobs()[0]["due"] for session in sessions}) == 1
    lab.control(limit_s=0)
    lab.run("fleet-schedule", *"abc", "--at", "now")
    lab.sweep()
    assert [session.jobs()[0]["status"] for session in sessions] == ["finished"] * 3


def test_prompts_go_out_in_order_to_a_session_that_never_had_one(lab):
    spawned = lab.night().records("fleet-spawn", "--name", "new")
    claude = Session(lab, spawned[0]["id"])
    claude.kill()
    for text in "@slow 2", "second":
        lab.run("fleet-schedule", "--at", "now", "-m", text, stdin=spawned)
    claude.sweep_until("finished", job=1)
    assert claude.prompts() == ["@slow 2", "second"]
    assert not claude.queued()


def test_a_changed_branch_holds_it_until_it_is_released(lab):
    claude = lab.night().start("one").limit(1)
    lab.sh("git checkout -qb other")
    until(lambda: lab.sweep() is not None and claude.jobs()[0]["held"])
    lab.sweep()
    (told,) = lab.notified()
    assert "Continuing automatically" not in claude.screen()
    assert resumes(claude) == []
    lab.sh(told["hint"])
    claude.sweep_until("finished")


@pytest.mark.parametrize("obstacle", ["directory is missing", "trust dialog", "logged in"])
def test_what_stops_a_resume_is_named(lab, obstacle):
    settings = lab.account / "settings.json"
    settings.write_text(json.dumps({"env": {(name := "CLAUDE_CODE_OAUTH_TOKEN"): lab.env.pop(name)}}))
    claude = lab.night().start("one").limit(5)
    claude.kill()
    if obstacle == "trust dialog":
        (lab.home / ".claude.json").write_text('{"hasCompletedOnboarding": true, "theme": "dark"}')
    elif obstacle == "logged in":
        settings.write_text(lab.sh(f"jq 'del(.env)' {settings}"))
    else:
        lab.project.rename(lab.home / "moved")
        lab.project = lab.home / "moved"
    until(lambda: lab.sweep() is not None and lab.notified(), 90)
    assert obstacle in claude.jobs()[0]["reason"]
    assert claude.record()["process"] is None
    assert lab.one("fleet-report", "--json")["report"]["needs_you"]
    if obstacle == "directory is missing":
        lab.pane("sh", "-c", lab.refusal("fleet-send", claude.id, "-m", "hi")["hint"]).sees("trust")


def test_a_process_that_is_killed_just_after_its_resume_holds_no_job(lab, monkeypatch):
    claude = lab.night(resume_transient_after="0").start("one")
    claude.ask("@say hi")
    claude.kill()
    lab.run("fleet-schedule", "one", "--at", "1h", "-m", "@say again")
    (job,), reopen = jobs.of(claude.id), start.reopen_in_tmux

    def reopen_and_kill(*given):
        reopen(*given)
        until(lambda: notes.launch(claude.id)["process"]["pid"] == claude.pid)  # or its launch would be unknown
        claude.kill()

    monkeypatch.setattr(start, "reopen_in_tmux", reopen_and_kill)
    act = Act(config.load(), claude.id, "auto")
    act.look()
    Dispatcher(act.settings, None, sweep=True).send(act, job)
    assert [(one["status"], one["held"]) for one in claude.jobs()] == [("running", False)]
    claude.sweep_until("finished")
    assert claude.prompts() == ["@say hi", "@say again"]


def test_a_large_context_is_compacted_first(lab):
    claude = lab.night(resume_compact_over=50).start("one")
    claude.ask("@say hi")
    claude.limit().kill()
    lab.run("fleet-schedule", "one", "--at", "now")
    claude.sweep_until("finished")
    kinds = [record.get("subtype") or record.get("origin", {}).get("kind") for record in claude.transcript()]
    assert [kind for kind in kinds if kind in ("compact_boundary", "human")][-2:] == ["compact_boundary", "human"]


def test_bypass_mode_is_passed_again(lab):
    if os.getuid() == 0:  # Claude Code refuses bypass mode as root
        as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000", sys.executable, "-m", "pytest", "-q"]
        test = f"{__file__}::test_bypass_mode_is_passed_again"
        done = subprocess.run([*as_user, "-p", "no:cacheprovider", test], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return
    (lab.account / "settings.json").write_text('{"skipDangerousModePermissionPrompt": true}')
    claude = lab.night().start("one", mode="bypassPermissions").limit(1)
    claude.kill()
    lab.control(next=["@bash touch x"])
    claude.sweep_until("finished")
    until((lab.project / "x").exists)
    assert claude.record()["permission_mode"] == "bypassPermissions"


@pytest.mark.parametrize("asker", ["session", "subagent"])
def test_an_unattended_request_waits_once_and_is_denied(lab, asker):
    claude = lab.night(resume_gate_wait="4s").start("one")
    asks = "@bash touch a;; @bash touch b;; @bash touch c"
    lab.run(
        "fleet-schedule",
        "one",
        "--at",
        "now",
        "-m",
        asks if asker == "session" else agent(asks).replace(";", "\\u003b"),
    )
    sweep = lab.popen(["fleet-sweep"])
    claude.becomes("gate")
    assert lab.one("fleet-approve", "one")["via"] == "hook"
    sweep.wait()
    until(lambda: "touch c" in ledger(lab, claude))
    claude.becomes("idle")
    assert sorted(path.name for path in lab.project.glob("?")) == ["a"]
    assert len(lab.notified("gate")) == 2
    assert any("## Blocked" in path.read_text() for path in lab.account.rglob("*.jsonl"))
    claude.ask("@bash touch d", "gate")
    assert not claude.record()["unattended"]
    lab.run("fleet-deny", "one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@say a second run")
    claude.sweep_until("finished")
    assert lab.one("fleet-report", "--json")["report"]["denied"] == ["Bash: touch b", "Bash: touch c"]


def test_coming_back_to_a_live_run(lab):
    night = lab.night().start("night").limit(1)
    night.kill()
    lab.control(next=["@bash echo; sleep 200"])
    night.sweep_until("finished")
    day = lab.start("day")
    day.sees(f"fleet-attach {night.id[:8]}")
    for text in "@say one", "@say two":
        day.ask(text)
    assert ["Take over" in text for text in context(day)] == [False, True, False]
    twin = lab.start("twin", "--resume", night.id)
    twin.type("@say mine")
    twin.sees("blocked")
    assert "@say mine" not in [request["prompt"] for request in lab.requests()]


def test_reap_stops_churn_and_spares_what_a_person_has_seen(lab):
    claude = lab.night(state_stall_after="1s", resume_churn_after="2s").start("one").limit(1)
    claude.kill()
    lab.control(next=["@bash true", "@hang"])
    claude.sweep_until("finished")
    pid = claude.pid
    lab.pane("-u", "TMUX", "tmux", "attach", "-t", f"fleet-{claude.id[:8]}").sees("Continue the task")
    until(lambda: lab.sweep() is not None and "no progress" in ledger(lab, claude))
    assert claude.record()["state"] == "idle"
    lab.sweep(env={"FLEET_RESUME_REAP_AFTER": "1s"})
    assert alive(pid)
    assert len(lab.notified("stalled")) == 1


def test_a_planted_link_is_not_written_through(lab):
    (lab.home / "precious").mkdir()
    (lab.project / ".fleet").symlink_to(lab.home / "precious")
    claude = lab.night().start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", REPORT + "\n## Recorded by fleet\n- forged")
    claude.sweep_until("finished")
    until(lambda: "parser" in lab.run("fleet-handoff").stdout)
    assert lab.run("fleet-handoff").stdout.count("\n## Recorded by fleet") == 1
    assert list((lab.home / "precious").iterdir()) == []


@pytest.mark.parametrize("dead", [False, True])
def test_sweeps_that_overlap_or_are_killed_resume_exactly_once(lab, dead):
    claude = lab.night().start("one").limit()
    if dead:
        claude.kill()
    lab.run("fleet-schedule", "one", "--at", "now")
    for step in range(60):
        sweeps = [lab.popen(["fleet-resume-due"]) for _ in range(2)]
        with suppress(subprocess.TimeoutExpired):
            sweeps[0].wait(0.15 + step * 0.04)
        for sweep in sweeps:
            sweep.kill()
            sweep.wait()
        if claude.jobs()[0]["status"] == "finished":
            break
    claude.sweep_until("finished")
    assert (len(resumes(claude)), len(claude.entries()) <= 1) == (1, True)


def test_a_request_whose_hook_has_died_does_not_freeze_the_night(lab):
    claude = lab.night(resume_gate_wait="5s").start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@bash sleep 1;; @bash touch x")
    claude.sweep_until("finished")
    until(lambda: (claude.record()["gate"] or {}).get("hook"))
    for hook in lab.processes("fleet-hook"):
        hook.kill()
    until(lambda: lab.sweep() is not None and "nobody answered its request" in ledger(lab, claude))
    assert (claude.record()["state"], (lab.project / "x").exists()) == ("idle", False)
