"""A person at the keyboard."""

import json
import threading
import time

import pytest
from lab import alive, is_older_than, until

from fleet.agents.claude import screen

SENTENCE = "please do not delete the staging tables, and keep all of their backups as they are now "
# Tests that run in the background, or under nohup, inherit ignored signals.
HEED = "import os, signal as s, sys; [s.signal(n, s.SIG_DFL) for n in (1, 2)]; os.execvp(sys.argv[1], sys.argv[1:])"
HEEDING_SIGNALS = ("python", "-c", HEED)


def draft_of(session):
    return " ".join(session.box().split()[1:])


class Typist(threading.Thread):
    """Types until told to stop."""

    def __init__(self, press):
        super().__init__(daemon=True)
        self.press, self.typed, self.enough = press, "", threading.Event()
        self.start()

    def run(self):
        while not self.enough.wait(0.09):
            key = SENTENCE[len(self.typed) % len(SENTENCE)]
            self.press(key)
            self.typed += key

    def stop(self):
        self.enough.set()
        self.join()
        return self.typed.strip()


@pytest.mark.parametrize("through", ["a client", "a terminal that does not tell of keys"])
def test_a_send_is_refused_and_a_job_waits_while_the_person_types(lab, through):
    claude = lab.night().start("one")
    with claude.attach() as keys:
        assert lab.one("fleet-send", "one", "-m", "only attached")["ok"]
        claude.becomes("idle")
        typist = Typist(lambda key: keys.write(key.encode()) if through == "a client" else claude.keys("-l", key))
        claude.sees("please")
        assert "typing" in lab.refusal("fleet-send", "one", "-m", "refused")["detail"]
        lab.run("fleet-schedule", "one", "--at", "now", "-m", "put off")
        until(lambda: "typing" in claude.jobs()[0]["reason"], what=claude.jobs)
        assert not claude.jobs()[0]["held"]
        typed = typist.stop()
        until(lambda: claude.jobs()[0]["status"] == "finished", what=claude.jobs)
    assert (claude.prompts(), draft_of(claude)) == (["only attached", "put off"], typed)


@pytest.mark.parametrize("turn", ["none", "runs", "ends meanwhile", "begins meanwhile"])
def test_keys_right_before_and_after_the_write_join_the_draft(lab, claude, turn):
    if turn in ("runs", "ends meanwhile"):
        claude.ask("@slow 60" if turn == "runs" else "@slow 3", "run")
    status = lambda word: f"until grep -q {word} {lab.account}/sessions/*.json; do sleep 0.1; done;"  # noqa: E731
    first = {"ends meanwhile": status("idle"), "begins meanwhile": f"tmux send-keys '@slow 60' Enter; {status('busy')}"}
    tmux = (lab.bin / "tmux").resolve()
    around = f"{tmux} send-keys -t {claude.pane} -l"
    both = f'{around} "do "; {tmux} "$@" \\; send-keys -t {claude.pane} -l not'
    is_guard = f'{tmux} show-buffer | grep -q ¦ && exec {tmux} "$@";'
    script = f'case "$*" in *if-shell*) {is_guard} {first.get(turn, "")} {both} ;; *) exec {tmux} "$@"; esac'
    lab.program("tmux", script)
    assert lab.one("fleet-send", "one", "-m", "two\nlines", status=None)["ok"], claude.screen()
    until(lambda: draft_of(claude) == "do not", what=claude.screen)
    queued = claude.queued()
    assert "two\nlines" in claude.prompts() + queued or (queued == [None] and "❯ two\n  lines" in claude.screen())


@pytest.mark.parametrize("rest", ["delete", "delete 漢字\n\n" + "word " * 40 + "end"])
@pytest.mark.parametrize("busy", [False, True])
def test_the_cursor_stays_where_it_was_in_the_draft(lab, claude, rest, busy):
    if busy and is_older_than("2.1.345"):
        pytest.skip("a send is refused during a turn")
    if busy:
        claude.ask("@slow 60", "run")
    claude.draft("do " + rest)
    claude.keys(*["Left"] * len(rest))
    lab.run("fleet-send", "one", "-m", "hi")
    claude.keys("-l", "not ")
    until(lambda: draft_of(claude) == " ".join(f"do not {rest}".split()), what=claude.screen)


@pytest.mark.parametrize("draft", ["", "half typed"])
def test_a_signal_at_any_step_leaves_all_of_the_prompt_or_none(lab, claude, draft):
    if draft:
        claude.draft(draft)
    tmux, text = (lab.bin / "tmux").resolve(), "line\n" * 200 + "end"
    for number, name in enumerate(["TERM", "HUP", "KILL", "INT"] * 2):
        at, times = "load-buffer" if number < 4 else "if-shell", 5 if name == "INT" else 1
        kills = f"kill -{name} $PPID; " * times
        lab.program("tmux", f'case "$*" in *{at}*) {kills};; esac 2>/dev/null; exec {tmux} "$@"')
        assert lab.run(*HEEDING_SIGNALS, "fleet-send", "one", "-m", text, status=None).returncode
        lab.program("tmux", f'exec {tmux} "$@"')
        until(lambda: not lab.processes("if-shell"))
        claude.status("idle")
        result = lab.one("fleet-send", "one", "-m", f"next {number}", status=None)
        assert result["ok"] or (is_older_than("2.1.345") and "between two turns" in result["detail"]), result
        until(lambda: draft_of(claude) == draft, what=claude.screen)
        claude.status("idle")
    sent = claude.queued()
    assert {prompt for prompt in claude.prompts() + sent if not prompt.startswith("next")} == {text}


def test_a_tab_is_reported_as_a_change(lab, claude):
    assert "changed (each tab" in lab.one("fleet-send", "one", "-m", "a\tb")["detail"]
    assert "changed" not in lab.one("fleet-send", "one", "-m", "a b\r\nc\n")["detail"]
    assert "changed (control" in lab.one("fleet-send", "one", "-m", "a\x07b")["detail"]


def test_a_kill_saves_the_draft_or_asks(lab, claude):
    claude.draft("do not lose this")
    claude.keys("C-s")
    claude.sees("stashed")
    assert "--discard-draft" in lab.refusal("fleet-kill", "one")["hint"]
    claude.keys("C-s")
    claude.sees("do not lose this")
    pid = claude.pid
    assert "do not lose this" in lab.one("fleet-kill", "one")["detail"]
    assert not alive(pid)
    assert "do not lose this" in lab.records("fleet-log")[-1]["detail"]


@pytest.mark.parametrize(("key", "view"), [("C-o", "detailed transcript"), ("C-r", "earch prompts"), ("M-p", "Select")])
def test_a_kill_looks_behind_a_view_for_a_draft(lab, claude, key, view):
    claude.draft("do not lose this")
    claude.keys(key)
    claude.sees(view)
    result = lab.one("fleet-kill", "one", status=int(key == "M-p"))
    assert "do not lose this" in result["detail"] if result["ok"] else "--discard-draft" in result["hint"]


@pytest.mark.parametrize("text", ["two\nlines", "see [Image #1] here", "!caf\u0065\u0301 漢字 👨\u200d👩\u200d👧"])
def test_a_blocked_prompt_does_not_join_the_draft(lab, text):
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}
    (lab.account / "settings.json").write_text(json.dumps({"hooks": hooks}))
    claude = lab.start("one")
    claude.draft("half typed")
    assert "blocked" in lab.refusal("fleet-send", "one", "-m", text)["detail"]
    claude.keys("-l", "!")
    until(lambda: draft_of(claude) == "half typed!", what=claude.screen)


def test_a_hint_in_the_box_is_no_draft(lab, claude):
    claude.ask("@slow 60", "run")
    lab.run("fleet-send", "one", "-m", "queued")
    claude.sees("Press up to edit")
    assert "draft" not in lab.one("fleet-kill", "one")["detail"]


def test_an_answer_in_the_pane_counts_as_being_there(lab):
    claude = lab.night(resume_gate_wait="4s").start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@bash touch x;; @bash touch y")
    claude.becomes("gate", unattended=True)
    claude.press("1")
    claude.becomes("gate", unattended=False)
    asked = time.monotonic()
    until(lambda: lab.sweep() is not None and time.monotonic() > asked + 6)
    assert claude.record()["gate"]["summary"] == "touch y"


def test_a_request_is_not_denied_while_the_person_writes_an_answer(lab):
    claude = lab.night(resume_gate_wait="5s").start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@bash touch x")
    claude.becomes("gate", unattended=True)
    claude.sees("Do you want")
    shown = time.monotonic()
    until(lambda: time.monotonic() > shown + 1)  # a new dialog is deaf
    claude.keys("Tab")
    claude.keys("-l", "but first")
    claude.becomes("gate", unattended=False)
    assert not [event for event in lab.records("fleet-log") if event["action"] == "deny"]


def test_an_entry_that_is_filled_in_late_is_no_answer():
    asked = "────\n Do you want to proceed?\n ❯ 1. Yes\n   2. Yes, and do not ask again for: psql\n   3. No\n"
    moved = asked.replace("❯ 1", "  1").replace("  3", "❯ 3")
    seen = [screen.question_and_choice(one) for one in (asked, asked.replace("psql", "psql *"), moved)]
    assert seen == [("Doyouwanttoproceed?", choice) for choice in ("❯1.Yes", "❯1.Yes", "❯3.No")]


@pytest.mark.parametrize("drafted", ["before", "meanwhile"])
def test_only_a_new_draft_counts_as_being_there(lab, drafted):
    claude = lab.night(state_stall_after="1s", resume_churn_after="1s").start("one")
    if drafted == "before":
        claude.draft("half typed")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@slow 90")
    until(claude.requests)
    if drafted == "meanwhile":
        claude.draft("half typed")
    claude.becomes("stalled")
    lab.run("fleet-reap")
    record = claude.record()
    assert (record["state"], record["unattended"]) == (("idle", True) if drafted == "before" else ("stalled", False))
    assert draft_of(claude) == "half typed"


def test_a_kill_at_a_request_saves_the_draft_or_asks(lab, claude):
    claude.type("@bash sleep 2;; @bash touch x")
    claude.draft("do not lose this")
    claude.sees("Do you want")
    result = lab.one("fleet-kill", "one", status=int(is_older_than("2.1.345")))
    assert "do not lose this" in result["detail"] if result["ok"] else "--discard-draft" in result["hint"]


def test_a_request_is_not_denied_while_the_person_drafts(lab):
    if is_older_than("2.1.345"):
        pytest.skip("the dialog takes the place of the draft")
    claude = lab.night(resume_gate_wait="1s").start("one")
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@tool Bash " + '{"command": "sleep 3"};; @bash touch x')
    until(claude.requests)
    claude.draft("half typed")
    claude.becomes("gate", unattended=False)
    assert not [event for event in lab.records("fleet-log") if event["action"] == "deny"]
