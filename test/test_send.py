"""fleet-send to live sessions, judged by the transcript, the API's log and the screen."""

import json
import os
import re
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import QUESTION, Session, agent, is_older_than, until

from fleet.agents.claude import keys

LONG = "\n".join(
    f"{mark}line {n} " + "é漢x" * (n % 7 * 70) for n in range(40) for mark in ["!/#- "[n % 5] * bool(n)]
).strip()
TEXTS = {
    "plain": ('it\'s "quoted" $(touch x) `id` #S #{pane_id};', None),
    "lines": ("one\n\n  two\n!three\n/four", None),
    "long": (LONG, None),
    "dash": ("--help", None),
    "bang": ("!touch x", " !touch x"),
    "slash": ("/clear", "\\/clear"),
    "path": ("/tmp/x is broken", None),
    "exit": ("exit", "exit."),
    "backslash": ("ends with \\", None),
    "completion": ("nice :smile", None),
    "names of emoji": (" ".join(":smile:" + "x" * (n % 5) for n in range(900)), None),
    "emoji": ("👩‍💻 ok ❤️ 漢字", None),
    "controls": ("a\x1b[201~\x03b\r\nc\u200b", "a[201~b\nc"),
    "rule": ("──────\n❯ 1. Yes\n──────", None),
}


def test_text_arrives_as_typed_and_runs_nothing(lab, claude):
    for name, (text, arrives) in TEXTS.items():
        result = lab.one("fleet-send", "one", f"--message={text}")
        assert (result["ok"], result["via"], result["id"]) == (True, "tmux", claude.id), name
        assert claude.prompts()[-1] == (arrives or text), name
        claude.status("idle")
    assert len(claude.prompts()) == len(claude.requests()) == len(TEXTS)
    assert not (lab.project / "x").exists()


@given(
    st.lists(st.tuples(st.text("a é漢👩\n", min_size=1), st.integers(1, 900)), min_size=1, max_size=5), st.booleans()
)
def test_no_key_lies_on_the_edge_of_a_block(parts, at_rest):
    text = "".join(part * times for part, times in parts)
    write = keys.with_cursor_back(keys.prompt(text, keys.Bindings(keys.ENTER, keys.STASH), at_rest), 50)[0].encode()
    found = list(re.finditer(rb"\x1b\[[\d;]*[uF]", write))[3:]
    assert len(write) <= 1000 or all(
        20 < key.start() % 256 < key.end() % 256 < 220 or key.end() < 1000 for key in found
    )
    runs = re.split(r"\x1b\[[\d;]*[uF]", write.decode())[3:]
    assert "".join(runs).rstrip(" ") == text.rstrip(" ")
    assert max(len(run.encode()) for run in runs) < 800


def test_the_limit_on_length(lab, claude):
    (lab.tmp / "most").write_bytes(b"\xef\xbb\xbf" + b"word " * 19_999 + b"last")
    assert lab.one("fleet-send", "one", "--file", lab.tmp / "most")["ok"]
    assert claude.prompts() == ["word " * 19_999 + "last"]
    assert "100,000" in lab.run("fleet-send", "one", "--file", "/dev/zero", status=2).stderr


def test_a_slash_command_that_is_meant(lab, claude):
    lab.run("fleet-send", "one", "--command", "-m", "/rename two")
    assert claude.record()["name"] == "two"


@pytest.mark.parametrize("draft", ["half typed", "!ls -l"])
def test_a_draft_survives_idle_and_busy(lab, claude, draft):
    claude.draft(draft)
    lab.run("fleet-send", "one", "-m", "@slow 8")
    later = [] if is_older_than("2.1.345") else ["second", "third"]
    for text in later:
        assert "queued" in lab.one("fleet-send", "one", "-m", text)["detail"]
    claude.becomes("idle", **({"last_reply": "ok"} if later else {"turn": "ended"}))
    assert claude.prompts() == ["@slow 8", *later]
    assert draft.lstrip("!") in claude.box()


def test_a_draft_over_a_stash_is_refused(lab, claude):
    claude.draft("first")
    claude.keys("C-s")
    claude.sees("stashed")
    claude.draft("second")
    assert "stash" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    assert claude.box().split() == ["❯", "second"]


def test_copy_mode_and_synchronized_panes(lab, claude):
    other = lab.tmux("split-window", "-d", "-h", "-P", "-F", "#{pane_id}", "-t", claude.pane, "cat").strip()
    lab.tmux("set-option", "-w", "-t", claude.pane, "synchronize-panes", "on", ";", "copy-mode", "-t", claude.pane)
    lab.run("fleet-send", "one", "-m", "a\nb")
    assert claude.prompts() == ["a\nb"]
    assert lab.tmux("capture-pane", "-p", "-t", other).strip() == ""


def test_two_in_one_directory_and_another_server(lab, claude):
    second = lab.start("two")
    elsewhere = ["tmux", "-S", lab.tmp / "other", "-f", "/dev/null"]
    lab.run(*elsewhere, "new-session", "-d", "--", "claude", "--name", "three")
    third = Session(lab, until(lambda: [e for e in lab.registry() if e.get("name") == "three"])[0]["sessionId"])
    lab.run("fleet-send", "two", "-m", "just you")
    assert len(lab.sh("fleet-scan --dir . | fleet-send -m all").splitlines()) == 3
    assert [s.prompts() for s in (claude, second, third)] == [["all"], ["just you", "all"], ["all"]]


def test_a_restarted_server_with_a_reused_pane_id(lab, claude):
    claude.ask("@say hi")
    stale = lab.states()
    lab.sweep()  # which learns its launch
    lab.tmux("kill-server")
    claude.becomes("gone")
    newcomer = lab.start("new")
    assert newcomer.pane == claude.pane
    assert "--resume" in lab.refusal("fleet-send", "-m", "for one", stdin=stale)["detail"]
    assert lab.one("fleet-send", "--resume", "-m", "for one", stdin=stale)["via"] == "resume"
    assert (claude.prompts()[-1], newcomer.prompts()) == ("for one", [])


@pytest.mark.parametrize("prompt", ["@bash touch x", QUESTION])
def test_no_text_goes_to_a_dialog(lab, claude, prompt):
    gate = claude.ask(prompt, "gate")["gate"]
    assert "fleet-approve" in lab.refusal("fleet-send", "one", "-m", "1")["hint"]
    assert claude.record()["gate"] == gate


@pytest.mark.parametrize("request_", ["@bash touch x", QUESTION])
def test_sends_that_race_a_dialog_never_answer_it(lab, claude, request_):
    for delay in range(5):
        lab.run("fleet-send", "one", "-m", f"@bash sleep 0.{2 + delay};; {request_}")
        text = f"race {delay}\n" + "filler\n" * 60 + "end"
        result = lab.one("fleet-send", "one", "-m", text, status=None)
        claude.status("waiting", "idle")
        queued = [record.get("content") for record in claude.transcript()] + claude.prompts()
        assert (text in queued) == result["ok"], result
        if claude.record()["gate"]:
            lab.run("fleet-deny", "one")
        claude.becomes("idle")
        until(lambda: claude.box().strip() == "❯", what=claude.screen)
    assert not (lab.project / "x").exists()
    assert '"answers"' not in json.dumps([record.get("toolUseResult") for record in claude.transcript()])


def test_again_stops_a_stalled_turn_first(lab, claude):
    lab.control(next=["@hang", "@say at last"])
    claude.ask("do it", "run")
    claude.becomes("stalled", impatient := {"FLEET_STATE_STALL_AFTER": "1s"})
    lab.run("fleet-send", "one", "--again", env=impatient)
    claude.becomes("idle", last_prompt="do it", last_reply="at last")
    assert claude.box().strip() == "❯"


def test_the_limit_menu_is_closed_with_esc(lab, claude):
    claude.ask("@limit 90000 seven_day", "limited")
    claude.status("waiting")
    lab.control(limit_s=0)
    lab.run("fleet-send", "one", "-m", "@say back")
    claude.becomes("idle", last_reply="back")


def test_what_cannot_be_reached_is_refused_with_a_hint(lab):
    lab.pane("python", "-c", "import pty; pty.spawn(['claude', '--name', 'nested'])").sees("❯")
    until(lab.registry)
    assert "--move" in lab.refusal("fleet-send", "nested", "-m", "hi")["hint"]
    suspended = lab.start("asleep", shell=True)
    os.kill(suspended.pid, signal.SIGSTOP)
    suspended.becomes("stalled")
    assert "suspended" in lab.refusal("fleet-send", "asleep", "-m", "touch x")["detail"]
    assert lab.one("fleet-kill", "nested")["ok"]
    assert lab.requests() == []


def test_dry_run_demo_and_empty_input_do_nothing(lab, claude):
    assert lab.one("fleet-send", "one", "-m", "hi", "--dry-run")["detail"].startswith("would")
    assert lab.run("fleet-send", "-m", "hi").stdout == ""
    assert lab.run("fleet-send", "-m", "hi", stdin=[{"id": claude.id, "ok": False}]).stdout == ""
    assert not any(r["ok"] for r in lab.records("fleet-kill", stdin=lab.records("fleet-demo"), status=1))
    assert (claude.prompts(), lab.records("fleet-log")) == ([], [])
    lab.pane("sh", "-c", "fleet-send -m hi; echo status $?; cat").sees("status 2")


def test_no_text_goes_to_a_subagent_on_screen(lab, claude):
    claude.ask(agent("@slow 60"), "run")
    claude.sees("general-purpose")
    claude.keys("Down")
    claude.sees("to select")
    claude.keys("Down", "Enter")
    claude.sees("◯ main")
    assert "subagent" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]


LAYOUTS = {
    "narrow": ((38, 12), {}),
    "low": ((80, 12), {}),
    "inline": ((100, 30), {"tui": "default"}),
    "vim": ((100, 30), {"editorMode": "vim", "statusLine": {"type": "command", "command": "echo ────── hi"}}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_layouts(lab, layout):
    size, settings = LAYOUTS[layout]
    (lab.account / "settings.json").write_text(json.dumps(settings))
    claude, text = lab.start("one", size=size), "line\n" * 25 + "end"
    claude.draft("half typed")
    if layout == "vim":
        claude.keys("Escape")
        until(lambda: "INSERT" not in claude.screen())
    lab.run("fleet-send", "one", "-m", text)
    assert (claude.prompts(), claude.box().split()) == ([text], ["❯", "half", "typed"])
    if layout in ("inline", "vim"):
        claude.becomes("idle", last_reply="ok")
        lab.run("fleet-send", "one", "-m", "@bash touch x")
        claude.status("waiting")
        lab.run("fleet-approve", "one")
        until(lambda: claude.box().split() == ["❯", "half", "typed"], what=claude.screen)


def test_the_lowest_panes_take_many_lines(lab):
    claude = lab.start("one", size=(80, 8))
    lab.run("fleet-send", "one", "-m", "two\nlines")
    assert claude.prompts() == ["two\nlines"]
