"""A send during a turn, when a dialog or a person's key comes in the very moment of a write."""

import json
import shlex
import sys

import pytest
from lab import QUESTION, ROOT, is_older_than, until

BLINDLY = 'for paste; do :; done; exec "$tmux" "$1" "$2" "$3" $paste'  # as a terminal with no last look


def before_write(lab, number, script):
    """Run a script just before one of fleet's writes. Returns the file that has a byte for each write."""
    count, tmux = lab.tmp / "writes", (lab.bin / "tmux").resolve()
    at_that_one = f'echo >> {count}; [ "$(wc -l < {count})" -ne {number} ] || {{ {script}; }}'
    lab.program("tmux", f'tmux={tmux}; case "$*" in *if-shell*) {at_that_one};; esac; exec "$tmux" "$@"')
    return count


def about_to_ask(lab, request):
    """A session whose request opens once there is a file named go."""
    server = {"mcpServers": {"form": {"command": sys.executable, "args": [str(ROOT / "test/form_server.py")]}}}
    (lab.project / "wait").write_text("touch waits; until [ -e go ]; do sleep 0.05; done")
    claude = lab.start("one", "--mcp-config", json.dumps(server), "--allowedTools", "Bash(sh wait),mcp__form__ask")
    claude.ask(f"@bash sh wait;; {request}", "run")
    until((lab.project / "waits").exists)
    return claude


def opening(lab):
    return f"touch {lab.project}/go; until grep -q waiting {lab.account}/sessions/*.json; do sleep 0.1; done; sleep 0.2"


def drawn(lab, claude, word):
    """Waits for the word, and keeps that screen in a file named seen."""
    look = f'"$tmux" capture-pane -p -t {claude.pane} > {lab.tmp}/seen'
    return f"until {look}; grep -q {word} {lab.tmp}/seen; do sleep 0.1; done"


@pytest.mark.parametrize("request_", ["@bash touch x", QUESTION])
@pytest.mark.parametrize(("draft", "write"), [("", 1), ("", 2), ("half typed", 1)])
def test_a_dialog_that_opens_unseen_before_a_write_takes_no_key(lab, request_, draft, write):
    if (draft or write == 2) and is_older_than("2.1.345"):
        pytest.skip("text in the box only puts a dialog off, for less time than this waits")
    claude = about_to_ask(lab, request_)
    if draft:
        claude.draft(draft)
    writes = before_write(lab, write, f"{opening(lab)}; {BLINDLY}")
    result = lab.one("fleet-send", "one", "-m", "a\n1\nb", status=None)
    assert len(writes.read_text()) >= write
    assert (claude.record()["state"], (lab.project / "x").exists()) == ("gate", False)
    assert ("a\n1\nb" in claude.queued()) == result["ok"], result
    assert "¦" not in claude.screen()
    lab.run("fleet-deny", "one")
    claude.becomes("idle")
    until(lambda: claude.box().split() == ["❯", *draft.split()], what=claude.screen)


@pytest.mark.parametrize("fields", [{}, {"db": "staging2"}])
def test_a_form_that_takes_the_guard_is_left_as_it_was(lab, fields):
    claude = about_to_ask(lab, f"@tool mcp__form__ask {json.dumps(fields)}")
    before_write(lab, 1, f"{opening(lab)}; {drawn(lab, claude, 'Decline')}; {BLINDLY}")
    assert "a dialog is open" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    forms = [shown.partition("Drop the database?")[2] for shown in ((lab.tmp / "seen").read_text(), claude.screen())]
    assert forms[0] == forms[1] != ""


@pytest.mark.parametrize(
    ("write", "keys", "left"),
    [(1, "d o", "❯ do not"), (2, "d o", "❯ do not"), (2, "Right", "❯ not"), (2, "!", "! not")],
)
def test_keys_beside_the_guard_are_kept_and_it_is_not(lab, claude, write, keys, left):
    claude.ask("@slow 60", "run")
    press = f'"$tmux" send-keys -t {claude.pane} {shlex.join(keys.split())}'
    before_write(lab, write, press if write == 1 else f"{press}; echo taken; exit")  # as tmux says of a client's key
    assert "left" not in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    claude.keys("-l", " not")
    until(lambda: claude.box().split() == left.split(), what=claude.screen)
    assert claude.queued() == []


def test_no_guard_stays_before_a_space(lab, claude):
    claude.ask("@slow 60", "run")
    claude.keys("Space", "Home")
    lab.run("fleet-send", "one", "-m", "hi")
    claude.draft("mine")
    assert claude.box().split() == ["❯", "mine"]


def test_a_guard_that_is_out_of_sight_costs_no_character_and_is_reported(lab, claude):
    claude.ask("@slow 60", "run")
    press = f'"$tmux" send-keys -t {claude.pane} C-s k e e p Home'
    before_write(lab, 2, f"{press}; {drawn(lab, claude, 'keep')}; echo taken; exit")
    assert "¦ of fleet's may be left" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    assert claude.box().split() == ["❯", "keep"]


def test_no_guard_is_put_with_a_key_that_does_something_else(lab):
    bound = {"bindings": [{"context": "Chat", "bindings": {"left": "chat:cycleMode"}}]}
    (lab.account / "keybindings.json").write_text(json.dumps(bound))
    claude = lab.start("one")
    lab.run("fleet-send", "one", "-m", "@slow 60")
    claude.becomes("run")
    assert "keybindings.json" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    assert "manual mode on" in claude.screen()


def test_a_draft_is_set_aside_during_a_turn_only_where_it_holds_a_dialog_back(lab, claude):
    claude.ask("@slow 60", "run")
    claude.draft("half typed")
    assert lab.one("fleet-send", "one", "-m", "hi", status=None)["ok"] != is_older_than("2.1.345")
    assert claude.box().split() == ["❯", "half", "typed"]
