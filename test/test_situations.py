"""Each situation that the real Claude Code can be in, and the state that fleet gives it."""

import json
import os
import signal
import time

import pytest
from lab import QUESTION, Session, agent, is_older_than, until

from fleet.system import times

IMPATIENT = {"FLEET_STATE_STALL_AFTER": "1s"}


def test_the_trust_dialog_is_no_session_yet(lab):
    (lab.home / "new").mkdir()
    lab.pane("claude", cwd=lab.home / "new").sees("trust")
    assert lab.states() == []


def test_fresh_then_idle_then_exit(lab, claude):
    (fresh,) = lab.states()
    assert (fresh["id"], fresh["name"], fresh["state"], fresh["turn"]) == (claude.id, "one", "idle", None)
    assert (fresh["cwd"], fresh["branch"], fresh["transcript"]) == (str(lab.project), "main", None)
    idle = claude.ask("@say hi")
    assert (idle["turn"], idle["last_prompt"], idle["last_reply"]) == ("ended", "@say hi", "hi")
    assert (idle["output_tokens"], idle["permission_mode"], idle["process"]["pid"]) == (
        25,
        "default",
        claude.pid,
    )
    claude.type("/exit")
    claude.becomes("gone", process=None, turn="ended", last_prompt="@say hi")


def test_streaming_a_queued_prompt_and_esc(claude):
    claude.ask("@slow 60", "run")
    claude.becomes("run", turn="open")
    claude.sees("working")
    claude.keys("Escape")
    claude.becomes("idle", turn="interrupted", last_prompt="@slow 60")
    claude.ask("@slow 5", "run")
    claude.type("@say second")
    until(claude.queued)
    claude.becomes("idle", last_prompt="@say second", last_reply="second")


def test_a_hung_request_stalls_and_an_early_esc_is_idle(claude):
    claude.ask("@hang", "run")
    claude.becomes("stalled", IMPATIENT)
    claude.keys("Escape")
    claude.becomes("idle", turn="open")


def test_retries_are_no_progress(lab):
    claude = lab.start("one", env=["CLAUDE_CODE_MAX_RETRIES=10"])
    claude.ask("@status 529 retry", "run")
    until(lambda: len(claude.requests()) > 2)
    claude.becomes("stalled", IMPATIENT, failure=None)


def test_a_long_tool_call_is_progress_until_esc(claude):
    claude.type("@bash echo; sleep 200")
    running = until(lambda: claude.record()["tool"])
    assert (running["name"], running["summary"]) == ("Bash", "echo; sleep 200")
    until(lambda: time.time() > times.epoch(running["since"]) + 2)
    assert claude.record(IMPATIENT)["state"] == "run"
    claude.keys("Escape")
    claude.becomes("idle", turn="interrupted", tool=None)


def test_permission_denied_then_asked_again_and_approved(lab, claude):
    command = "touch x && sleep 100"
    first = claude.ask(f"@bash {command}", "gate")["gate"]
    assert (first["kind"], first["tool"], first["summary"]) == ("permission", "Bash", command)
    assert claude.record()["gate"] == first
    claude.press("Escape")
    claude.becomes("idle", turn="interrupted", gate=None)
    assert claude.ask(f"@bash {command}", "gate")["gate"]["id"] != first["id"]
    claude.press("Enter")
    assert claude.becomes("run", gate=None)["tool"]["summary"] == command


def test_write_question_and_plan(lab, claude):
    path = str(lab.project / "n.txt")
    gate = claude.ask("@tool Write " + json.dumps({"file_path": path, "content": "x"}), "gate")["gate"]
    assert (gate["kind"], gate["tool"], gate["summary"]) == ("permission", "Write", path)
    claude.press("Escape")
    gate = claude.ask(QUESTION, "gate")["gate"]
    assert (gate["kind"], gate["summary"]) == ("question", "Which db?")
    assert "sqlite: One file" in lab.run("fleet-show", "one").stdout
    claude.press("Escape")
    claude.type("/plan")
    claude.sees("plan mode on")
    assert claude.ask("@tool ExitPlanMode {}", "gate")["gate"]["kind"] == "plan"


def test_a_subagent_asks_for_permission(claude):
    claude.ask(agent("@bash touch x"), "gate")
    gate = claude.becomes("gate", turn="ended")["gate"]
    assert (gate["kind"], gate["summary"]) == ("permission", "touch x")


def test_a_background_subagent_is_work(claude):
    claude.ask(agent("@slow 6"), "run")
    claude.becomes("run", turn="ended", subagents=1)
    until(lambda: len(claude.requests()) == 4)
    done = claude.becomes("idle", output_tokens=100)
    assert done["last_prompt"].startswith("@tool Agent")


@pytest.mark.parametrize("command", ["/cost", "/status"])
def test_an_open_panel_is_a_gate(claude, command):
    claude.type(command)
    assert claude.becomes("gate")["gate"]["kind"] == "dialog"
    claude.press("Escape")
    claude.becomes("idle", turn=None)


def test_local_commands_start_no_turn_and_are_no_prompt(claude):
    claude.ask("@say hi")
    for command, sign in ("/context", "Context "), ("/rename two", "two"), ("/compact", "Compacted"):
        claude.type(command)
        until(lambda sign=sign: sign in json.dumps(claude.transcript()[-12:]))
        claude.becomes("idle", turn="ended", last_prompt="@say hi", last_reply="hi")
    claude.ask("!echo hi")
    claude.becomes("idle", turn="ended", last_prompt="@say hi", last_reply="ok", name="two")
    claude.kill()
    claude.becomes("gone", name="two")


def test_a_background_shell_and_its_exit_dialog(claude):
    idle = claude.ask('@tool Bash {"command": "sleep 200", "run_in_background": true}')
    assert idle["process"]["status"] == "shell"
    assert "background shell" in idle["reason"]
    claude.type("/exit")
    assert claude.becomes("gate")["gate"]["kind"] == "dialog"


def test_api_errors(claude):
    for status, kind in (529, "transient"), (500, "transient"), (401, "fatal"):
        failure = claude.ask(f"@status {status}", "error")["failure"]
        assert (failure["kind"], failure["resets_at"]) == (kind, None)
    assert claude.ask("@say You've hit your limit · resets 3pm")["failure"] is None


@pytest.mark.parametrize(("seconds", "window", "status"), [(600, "", "idle"), (90000, "seven_day", "waiting")])
def test_a_limit_near_or_far_alive_or_dead(claude, seconds, window, status):
    failure = claude.ask(f"@limit {seconds} {window}", "limited")["failure"]
    assert times.epoch(failure["resets_at"]) == pytest.approx(claude.requests()[0]["at"] + seconds, abs=2)
    claude.status(status)
    assert claude.record()["state"] == "limited"
    claude.kill()
    claude.becomes("limited", process=None)


@pytest.mark.parametrize("how", ["term", "kill", "pane"])
def test_a_process_that_ends_mid_turn(lab, claude, how):
    claude.ask("@hang", "run")
    if how == "pane":
        lab.tmux("kill-pane", "-t", claude.pane)
    else:
        claude.kill(signal.SIGKILL if how == "kill" else signal.SIGTERM)
    claude.becomes("gone", process=None, turn="open")
    if how == "kill":
        assert lab.registry()[0]["status"] == "busy"
        lab.start("again", "--resume", claude.id).becomes("idle", id=claude.id, turn="open")


def test_a_suspended_process_is_stalled(lab):
    claude = lab.start("one", shell=True)
    os.kill(claude.pid, signal.SIGSTOP)
    assert "suspended" in claude.becomes("stalled")["reason"]


def test_clear_makes_a_new_session(lab, claude):
    claude.ask("@say hi")
    claude.type("/clear")
    claude.becomes("gone", last_reply="hi")
    (new,) = lab.states("one")
    assert (new["state"], new["turn"], new["last_prompt"]) == ("idle", None, None)
    assert new["id"] != claude.id


def test_a_fork_counts_only_its_own_tokens(lab, claude):
    claude.ask("@say hi")
    claude.ask("@say again")
    fork = lab.start("fork", "--resume", claude.id, "--fork-session")
    fork.ask("@say forked")
    fork.becomes("idle", output_tokens=75 if is_older_than("2.1.329") else 25)  # which marks no copy
    assert claude.record()["output_tokens"] == 50


def test_a_worktree_belongs_to_its_repository(lab):
    session = lab.start("tree", "--worktree", "feat")
    assert session.ask("@say hi")["branch"] == "worktree-feat" or is_older_than("2.1.306")  # which records the first
    assert [record["id"] for record in lab.states("--dir", lab.project)] == [session.id]
    assert "api:" in lab.run("fleet").stdout


def test_print_mode_and_background_sessions(lab):
    lab.run("claude", "-p", "@say printed", status=None)
    (printed,) = lab.states()
    assert (printed["state"], printed["last_reply"], printed["last_prompt"]) == (
        "gone",
        "printed",
        "@say printed",
    )
    lab.run("claude", "--bg", "--permission-mode", "manual", "@bash touch x", status=None)
    (entry,) = until(lambda: [entry for entry in lab.registry() if entry["kind"] == "bg"])
    background = Session(lab, entry["sessionId"])
    assert background.becomes("gate")["process"]["kind"] == "bg"
    background.kill()
    assert background.record()["process"] is not None
