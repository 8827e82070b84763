"""Other set-ups work, or are refused for the true reason."""

import json
import re
import time

import pytest
from lab import Session, until
from made_up import ID, reply, user

from fleet.agents.claude import limits


@pytest.mark.parametrize(("layout", "key"), [("fullscreen", "C-r"), ("default", "C-r"), ("fullscreen", "C-o")])
def test_a_view_that_was_left_open_is_closed_for_a_resume(lab, layout, key):
    (lab.account / "settings.json").write_text(json.dumps({"tui": layout}))
    claude = lab.night(resume_transient_after="3s").start("one")
    claude.ask("@say an old prompt")
    claude.ask("@status 529", "error")
    before = claude.screen()
    claude.keys(key)
    until(lambda: claude.screen() != before)
    claude.sweep_until("finished")
    assert [prompt[:8] for prompt in claude.prompts()] == ["@say an ", "@status ", "Continue"]


@pytest.mark.parametrize("layout", ["fullscreen", "default", "reader"])
@pytest.mark.parametrize("key", ["", "?", "/mod"])
def test_a_stash_is_neither_sent_nor_lost_when_a_list_hides_its_notice(lab, layout, key):
    (lab.account / "settings.json").write_text(json.dumps({} if layout == "reader" else {"tui": layout}))
    claude = lab.start("one", *["--ax-screen-reader"] * (layout == "reader"))
    for keys, shown in (["-l", "my own"], "my own"), (["C-s"], "stashed"):
        claude.keys(*keys)
        claude.sees(shown)
    claude.keys("-l", key)
    until(lambda: re.search({"": "", "?": "for commands", "/mod": "suggestions|/model"}[key], claude.screen()))
    result = lab.one("fleet-send", "one", "-m", "hello", status=int(key == "/mod"))
    assert claude.prompts() == (["hello"] if result["ok"] else [])
    if not result["ok"]:
        claude.keys("C-u", "C-s")
    claude.sees("my own")


@pytest.mark.parametrize("layout", ["fullscreen", "default"])
def test_a_draft_with_its_completions_open_is_kept(lab, layout):
    (lab.account / "settings.json").write_text(json.dumps({"tui": layout}))
    claude = lab.start("one")
    claude.draft("look at @")
    claude.sees("(agent)")
    lab.run("fleet-send", "one", "-m", "hello")
    assert (claude.prompts(), claude.box().split()) == (["hello"], ["❯", "look", "at", "@"])


def test_tmux_that_destroys_detached_sessions(lab):
    (lab.home / ".tmux.conf").write_text("set -g destroy-unattached on\n")
    claude = Session(lab, lab.one("fleet-spawn", "-m", "@say stays")["id"])
    claude.becomes("idle", last_reply="stays")
    lab.tmux("kill-server")
    claude.becomes("gone")
    (lab.home / ".tmux.conf").write_text("set -s exit-unattached on\n")
    assert "exit-unattached" in lab.refusal("fleet-spawn", "-m", "hi")["detail"]


def test_the_path_of_a_picture_stays_a_path(lab, claude):
    (lab.tmp / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(64))
    text = f"Fix the layout in\n{lab.tmp}/shot.png\nand keep the colours"
    lab.run("fleet-send", "one", "-m", text)
    assert claude.prompts() == [text]


@pytest.mark.parametrize(
    ("bindings", "refusal"),
    [
        ({"enter": "chat:newline", "meta+enter": "chat:submit"}, None),
        ({"ctrl+s": "chat:submit", "ctrl+x ctrl+s": "chat:stash"}, None),
        ({"enter": "chat:newline"}, "submit"),
        ({"ctrl+s": None}, "stashes"),
    ],
)
def test_other_key_bindings(lab, bindings, refusal):
    (lab.account / "keybindings.json").write_text(json.dumps({"bindings": [{"context": "Chat", "bindings": bindings}]}))
    claude = lab.start("one")
    claude.draft("half typed")
    result = lab.one("fleet-send", "one", "-m", "hello", status=int(bool(refusal)))
    assert (refusal or "delivered") in result["detail"]
    assert (claude.prompts(), claude.box().split()) == ([] if refusal else ["hello"], ["❯", "half", "typed"])


@pytest.mark.parametrize("layout", ["fullscreen", "default"])
def test_a_status_line_is_not_taken_for_a_stash_or_a_mode(lab, layout):
    line = {"type": "command", "command": "echo plan mode on, 1 draft stashed"}
    (lab.account / "settings.json").write_text(json.dumps({"tui": layout, "statusLine": line}))
    claude = lab.start("one")
    claude.sees("1 draft stashed")
    claude.draft("half typed")
    lab.run("fleet-send", "one", "-m", "hello")
    lab.sweep()
    assert (claude.prompts(), claude.record()["permission_mode"]) == (["hello"], "default")


def test_a_status_line_is_not_taken_for_completions(lab):
    (lab.account / "settings.json").write_text(json.dumps({"statusLine": {"type": "command", "command": "pwd"}}))
    claude = lab.start("one")
    claude.sees(str(lab.project))
    claude.keys("!")
    claude.sees("for shell mode")
    claude.draft("rm -r @build")
    claude.keys("C-a")
    lab.run("fleet-send", "one", "-m", "hello")
    assert (claude.prompts(), claude.box().split()) == (["hello"], ["!", "rm", "-r", "@build"])


def test_screen_reader_mode(lab):
    claude = lab.start("one", "--ax-screen-reader")
    lab.run("fleet-send", "one", "-m", "@bash touch x\n;; @say done")
    claude.becomes("gate")
    assert "screen-reader" in lab.refusal("fleet-approve", "one")["detail"]
    claude.kill()
    assert lab.one("fleet-send", "one", "-m", "again")["via"] == "resume"


@pytest.mark.parametrize("options", [["-m"], ["--drive", "--goal"]])
def test_a_start_up_question_is_named_and_a_first_prompt_follows_its_answer(lab, options):
    lab.night(drive_enabled=True).verdicts("done")
    (lab.project / ".mcp.json").write_text('{"mcpServers": {"x": {"command": "true"}}}')
    result = lab.refusal("fleet-spawn", *options, "@say at last")
    assert "New MCP server found" in result["detail"]
    claude = Session(lab, result["id"], result["hint"].split()[-1])
    with claude.attach() as keys:
        shown = time.monotonic()
        until(lambda: time.monotonic() > shown + 1.5)  # a new dialog is deaf
        keys.write(b"\r")
        until(lambda: [prompt for prompt in claude.prompts() if "at last" in prompt], what=claude.screen)


def test_the_doctor_names_a_project_that_turns_the_hooks_off(lab):
    (lab.project / ".claude").mkdir()
    (lab.project / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    lab.install().start("one", "--advisor", "opus")
    lines = {line["check"]: line for line in lab.records("fleet-doctor", "--json", status=1)}
    assert "~/api/.claude/settings.json has disableAllHooks" in lines["resumes"]["detail"]
    assert lines["agents"]["ok"]


@pytest.mark.parametrize("status", [None, 400, 500])
def test_a_conversation_that_is_too_long_is_not_tried_again(status):
    said = "Error during compaction: Conversation too long. Press esc twice to go up a few messages and try again."
    assert limits.kind_of(said, status=status) == "fatal"


def test_an_older_release_is_not_typed_into(history):
    history.register(version="2.1.257")
    history.write(user("go"), reply())
    assert history.lab.refusal("fleet-send", ID, "-m", "hi")["hint"] == "claude update"


def test_a_release_that_lists_its_processes_elsewhere_gets_no_second_writer(lab):
    claude = lab.install().start("one")
    claude.ask("@say hi")
    (lab.account / f"sessions/{claude.pid}.json").unlink()
    assert "does not list it" in lab.refusal("fleet-send", claude.id, "-m", "hi")["detail"]
    assert not {line["check"]: line for line in lab.records("fleet-doctor", "--json", status=1)}["files"]["ok"]


def test_the_doctor_compares_a_scan_with_claude_codes_own_list(lab):
    listed = json.dumps([{"pid": 1, "sessionId": ID, "status": "idle", "startedAt": time.time()}])
    lab.program("claude", f"echo '{listed}'")
    lines = {line["check"]: line for line in lab.records("fleet-doctor", "--json", status=1)}
    assert "11111111 is idle there and missing here" in lines["agents"]["detail"]
