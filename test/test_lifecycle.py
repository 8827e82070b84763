"""Spawn, resume, stop, kill, attach and hide."""

import json
import os
import signal
import sqlite3

import psutil
import pytest
from lab import BIN, Session, alive, parse
from made_up import ID, reply, user

from fleet.agents.claude import commands
from fleet.sessions import scan
from fleet.setup import config


def spawn(lab, *argv, **options):
    return Session(lab, lab.one("fleet-spawn", *argv, **options)["id"])


@pytest.mark.parametrize("known_by", ["hook", "spawn", "install"])
def test_a_resume_keeps_the_restrictions_and_the_mode(lab, known_by):
    flags = ["--disallowedTools", "Write", "--model", "opus"]
    if known_by == "spawn":
        claude = spawn(lab, "-m", "@say hi", "--", "--permission-mode", "acceptEdits", *flags)
    else:
        claude = (lab.install() if known_by == "hook" else lab).start("one", *flags, mode="acceptEdits")
        claude.ask("@say hi")
    if known_by == "install":
        lab.install()
    claude.becomes("idle")
    claude.kill()
    write = "@tool Write " + json.dumps({"file_path": str(lab.project / "n.txt"), "content": "x"})
    assert lab.one("fleet-send", claude.id, "-m", write, cwd=lab.tmp)["via"] == "resume"
    claude.becomes("idle", last_reply="ok", permission_mode="acceptEdits", cwd=str(lab.project))
    assert not (lab.project / "n.txt").exists()
    assert len({request["model"] for request in claude.requests()}) == 1


def test_a_resume_is_paid_for_as_the_launch_was(lab):
    claude = lab.install().start("one")
    claude.ask("@say hi")
    claude.kill()
    held = lab.refusal("fleet-send", "one", "-m", "go", env={"CLAUDE_CODE_OAUTH_TOKEN": None})
    assert "CLAUDE_CODE_OAUTH_TOKEN" in held["detail"]
    assert "claude --resume" in held["hint"]
    lab.run("fleet-send", "one", "-m", "go", env={"ANTHROPIC_API_KEY": "sk-another-payer"})
    assert "ANTHROPIC_API_KEY" not in psutil.Process(claude.pid).environ()
    stored = "".join(sqlite3.connect(lab.home / ".local/state/fleet/fleet.db").iterdump())
    assert "CLAUDE_CODE_OAUTH_TOKEN" in stored
    assert lab.env["CLAUDE_CODE_OAUTH_TOKEN"] not in stored


def test_a_wrapper_is_kept_and_applies_to_no_other_session(lab):
    lab.install().program("wrap", 'echo ran >> "$HOME/wrapped"; exec "$@"')
    wrapper = {"FLEET_SPAWN_COMMAND": "wrap claude"}
    wrapped, plain = spawn(lab, "-m", "hi", env=wrapper), lab.start("plain")
    plain.ask("hi")
    for session, env in (wrapped, None), (plain, wrapper):
        lab.run("fleet-kill", session.id)
        lab.run("fleet-send", session.id, "-m", "again", env=env)
        assert (lab.home / "wrapped").read_text() == "ran\nran\n"


def test_bypass_is_not_restored_for_an_unknown_launch(history):
    history.write(user("go", permissionMode="bypassPermissions", cwd=str(history.lab.project)), reply())
    facts = scan.facts_of(config.defaults(), ID)
    assert commands.again(facts, None, {}).argv == ["claude", "--permission-mode", "default", "--resume", ID]


def test_one_writer(lab):
    claude = lab.install().start("one")
    claude.ask("@say hi")
    claude.kill()
    sends = [lab.popen(["fleet-send", "one", "-m", f"text {number}"]) for number in range(3)]
    assert sorted(parse(send.communicate()[0])[0]["via"] for send in sends) == ["resume", "tmux", "tmux"]
    assert len(claude.entries()) == 1


def test_unknown_is_not_dead(history):
    history.register(pid=4_000_000, pidDomain="linux:x:pid:[1]")
    history.write(user("go"), reply())
    for command in ["fleet-send", "-m", "hi"], ["fleet-kill"], ["fleet-attach", "--background"]:
        assert "namespace" in history.lab.refusal(*command, ID)["detail"]


def test_without_tmux_it_is_a_background_session(lab):
    (lab.bin / "tmux").unlink()
    for tool in "sh", "env":
        (lab.bin / tool).symlink_to(f"/bin/{tool}")
    lab.env["PATH"] = f"{lab.bin}:{BIN}"
    claude = spawn(lab, "--name", "back", "-m", "@say one")
    assert claude.becomes("idle", last_reply="one")["process"]["kind"] == "bg"
    assert lab.one("fleet-send", "back", "-m", "!two\nlines")["via"] == "attach"
    claude.becomes("idle", last_reply="ok")
    lab.run("fleet-kill", "back")
    assert lab.one("fleet-send", claude.id, "-m", "@say three")["via"] == "resume"
    claude.becomes("idle", last_reply="three")
    assert claude.prompts() == ["@say one", " !two\nlines", "@say three"]


def test_spawn_keeps_the_focus_and_makes_a_worktree(lab):
    shell = lab.pane("sh")
    shell.keys("-l", "fleet spawn --name 'a #S; b' --worktree -m exit\r")
    shell.sees("✓ spawn")
    assert lab.tmux("list-windows", "-F", "#{window_active}").split() == ["1", "0"]
    (session,) = lab.states()
    assert (session["name"], session["last_prompt"]) == ("a #S; b", "exit.")
    assert "/fleet/worktrees/api/" in session["cwd"]
    assert spawn(lab, "--name", "a #S; b", "--worktree").record()["cwd"] != session["cwd"]


def test_spawn_never_accepts_the_trust_dialog(lab):
    (lab.home / "new").mkdir()
    result = lab.refusal("fleet-spawn", "--dir", "~/new", "-m", "hi")
    assert "trust dialog" in result["detail"]
    assert "attach" in result["hint"]
    assert "may be live" in lab.refusal("fleet-send", result["id"], "-m", "hi")["detail"]
    assert str(lab.home / "new") not in json.dumps(
        [
            path
            for path, project in json.loads((lab.home / ".claude.json").read_text())["projects"].items()
            if project.get("hasTrustDialogAccepted")
        ]
    )
    assert "unknown option" in lab.refusal("fleet-spawn", "--", "--no-such-flag")["detail"]


def test_stop_and_kill(lab):
    claude = lab.install().start("one", shell=True)
    assert "no turn" in lab.refusal("fleet-stop", "one")["detail"]
    for prompt, state in ("@slow 60", "run"), ("@bash echo; sleep 60", "run"), ("@bash touch x", "gate"):
        claude.ask(prompt, state)
        lab.run("fleet-stop", "one")
        assert claude.record()["state"] == "idle"
        claude.keys("C-u")
    pid = claude.pid
    os.kill(pid, signal.SIGSTOP)
    lab.run("fleet-kill", "one")
    assert not alive(pid)
    assert claude.record()["ended"] == "exit"


def test_one_pipe_brings_back_all_that_were_lost(lab):
    sessions = [lab.install().start(name) for name in ("left", "crashed", "closed")]
    for session in sessions:
        session.ask("@say hi")
    sessions[0].type("/exit")
    sessions[0].becomes("gone")
    sessions[1].kill()
    lab.tmux("kill-server")
    assert [session.becomes("gone")["ended"] for session in sessions] == ["exit", "lost", "lost"]
    lab.sh("""fleet-scan | jq -c 'select(.ended == "lost")' | fleet-attach --background""")
    assert [session.record()["state"] for session in sessions] == ["gone", "idle", "idle"]
    assert len(lab.requests()) == 3


def test_attach_attaches_a_client_or_switches_one(lab, claude):
    other = lab.start("two")
    assert "tmux" in lab.refusal("fleet-attach", "one")["hint"]
    outside = lab.pane("-u", "TMUX", "sh", "-c", "fleet-scan one | fleet-attach")
    outside.sees(" one ─")
    inside = lab.tmux("display-message", "-p", "-t", claude.pane, "#{socket_path},#{pid},0").strip()
    lab.run("fleet-attach", "two", env={"TMUX": inside, "TMUX_PANE": claude.pane})
    assert lab.tmux("list-clients", "-F", "#{pane_id}").strip() == other.pane


def test_a_hidden_session_comes_back_when_it_needs_a_person(lab, claude):
    lab.run("fleet-hide", "one")
    claude.ask("@say hi")
    assert (lab.states(), len(lab.states("--all"))) == ([], 1)
    claude.ask("@bash touch x", "gate")
    assert len(lab.states()) == 1
    lab.run("fleet-kill", "one", "--discard-draft")
    lab.run("fleet-hide", "one", "--forget")
    assert [event["action"] for event in lab.records("fleet-log", "one")] == ["hide"]
    lab.run("fleet-hide", "one", "--undo")
    assert lab.states()[0]["last_prompt"] == "@bash touch x"
