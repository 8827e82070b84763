"""fleet-pick's keys, in real tmux and fzf."""

import os

import psutil
import pytest
from lab import QUESTION, Pane, parse, until
from queued import Queue

from fleet.views import picker as picker_view

# To try another fzf than the system's, name its folder here.
FZF = os.environ.get("FLEET_TEST_FZF")


class Picker(Pane):
    def __init__(self, lab, command="fleet-pick", size=(110, 45)):
        path = f"PATH={FZF}:{lab.env['PATH']}" if FZF else "A=1"
        super().__init__(lab, lab.pane(path, "sh", "-c", f"{command}; echo ended $?; cat", size=size).id)
        self.sees("q quit")

    def cursor(self):
        return "".join([row for row in self.screen().split("\n")[1:] if row.startswith(">")][:1])

    def at(self, *words):
        until(lambda: all(word in self.cursor() for word in words), what=self.screen)

    def answer(self, question, text):
        self.sees(question)
        self.keys("-l", text + "\r")


def test_the_keys(lab):
    claude = lab.install().start("one")
    picker = Picker(lab)
    picker.at("one", "idle")
    picker.keys("i")
    picker.answer("Prompt for one:", "@bash echo a >> x")
    picker.sees("✓ one: delivered")
    picker.at("gate")
    picker.sees("command: echo a >> x")
    picker.keys("a")
    picker.sees("✓ one: approved")
    picker.at("idle")
    picker.keys("r")
    picker.at("gate")
    picker.keys("D")
    picker.sees("echo a >> x\nDeny one.")
    assert "Prompt for" not in picker.screen()
    picker.answer("instead (optional):", "")
    picker.sees("✓ one: denied")
    assert (lab.project / "x").read_text() == "a\n"
    claude.ask(QUESTION, "gate")
    picker.at("Which db?")
    picker.keys("a")
    picker.answer("Answer 1 of 1:", "2")
    picker.sees("✓ one: answered 'sqlite'")
    claude.ask("@slow 60", "run")
    picker.keys("p")
    picker.sees("✓ one: stopped")
    picker.keys("p")
    picker.sees("✗ one: no turn is running")
    picker.keys("o")
    picker.sees("→ Bash: echo a >> x")
    picker.keys("q")
    picker.sees("q quit")
    for reply in "n", "y":
        assert claude.entries()
        picker.keys("k")
        picker.answer("Kill one?", reply)
        picker.sees("q quit")
    picker.at("gone")
    picker.keys("x")
    picker.answer("Forget one?", "y")
    picker.sees("0 sessions")
    picker.keys("n")
    for question, text in ("Name", "fresh"), ("Task", "@say made"), ("Goal", ""), ("Directory", ""), ("worktree", ""):
        picker.answer(question, text)
    picker.at("fresh", "made")
    picker.keys("q")
    picker.sees("ended 0")


def test_a_long_request_is_shown_whole_before_it_is_approved(lab):
    claude = lab.install().start("one")
    lab.run("fleet-send", "one", "-m", "@bash touch x" + "\ntrue" * 25 + "\necho the end")
    claude.becomes("gate")
    picker = Picker(lab)
    picker.at("gate")
    picker.keys("a")
    picker.sees("echo the end")
    picker.answer("Approve?", "y")
    until((lab.project / "x").exists)


def test_a_refresh_moves_neither_the_cursor_nor_the_marks(history):
    for name in "abc":
        history.register(session=name * 9, name=f"s-{name}", ago=ord(name))
    picker = Picker(history.lab)
    picker.at("s-a")
    picker.keys("Tab")
    picker.at("s-b")
    history.register("waiting", session="urgent", name="s-new")
    picker.sees("s-new")
    picker.at("s-b")
    fzf = [p for p in history.lab.processes() if p.name() == "fzf"]
    assert [c for p in fzf for c in p.net_connections() if c.status == psutil.CONN_LISTEN] == []
    picker.keys("d")
    picker.sees("hidden")
    assert sorted(session["name"] for session in history.lab.states()) == ["s-b", "s-c", "s-new"]


def test_enter_attaches(lab, claude):
    picker = Picker(lab, "env -u TMUX fleet-pick")
    picker.at("one")
    picker.keys("Enter")
    picker.sees(" one ─")


@pytest.mark.parametrize("keys", [["/", "p", "a", "r", "s"], ["Down"] * 5])
def test_print_and_demo_touch_nothing_real(bare, keys):
    picker = Picker(bare, "fleet-pick --demo --print > $TMPDIR/out")
    picker.at("migration")
    picker.keys(*keys)
    picker.at("parser")
    picker.keys("Enter")
    picker.sees("ended 0")
    assert [record["name"] for record in parse((bare.tmp / "out").read_text())] == ["parser"]
    acting = Picker(bare, "fleet-pick --demo")
    acting.at("migration")
    acting.keys("p")
    acting.sees("demo session, and nothing acts")
    assert sorted(path.name for path in bare.home.iterdir()) == [".claude", "api"]


def test_a_new_session_with_a_goal(lab):
    picker = Picker(lab)
    picker.keys("n")
    answers = {"Name": "aim", "Task": "", "Goal": "Add a file", "Done when": "", "Rubric": "", "Check": "test -e a"}
    answers |= {"Protected": "tests", "budget": "900", "cycles": "", "Drive": "y", "Directory": "", "worktree": "y"}
    for question, text in answers.items():
        picker.answer(question, text)
    picker.sees("started aim")
    picker.at("aim", "↻ 0/12")
    (session,) = lab.states()
    assert (session["goal"]["checks"], session["goal"]["budget"]) == (["test -e a"], 900)
    assert session["last_prompt"].endswith("Goal: Add a file")


def test_the_popup_closes_on_the_chosen_session(lab, claude):
    client = lab.pane("-u", "TMUX", "tmux", "new-session", "sh")
    until(lambda: lab.tmux("list-clients"))
    lab.tmux("bind-key", "F", "display-popup", "-E", "-w", "90%", "-h", "80%", "fleet-pick")
    client.keys("C-b", "F")
    client.sees("○ idle")
    client.keys("Enter")
    until(lambda: " one ─" in client.screen() and "q quit" not in client.screen(), what=client.screen)


def test_a_task_has_a_row_and_can_be_read_landed_and_cancelled(lab):
    q = Queue(lab)
    q.add("later", "true", options="--at 2h")
    picker = Picker(lab)
    picker.at("queued", "later", "waits until")
    picker.sees("Do later")
    picker.keys("k")
    picker.answer("Cancel later?", "y")
    picker.at("later", "you cancelled it")
    q.add("now", "echo fresh > made")
    q.becomes("now", "done")
    picker.keys("Down")
    picker.at("now", "done")
    picker.keys("v")
    picker.sees("+fresh")
    picker.keys("q")
    picker.sees("q quit")
    picker.keys("L")
    picker.answer("Land now?", "y")
    picker.sees("✓ now: landed on main")


def filtered(history, query):
    picker = Picker(history.lab)
    picker.keys("-l", "/" + query)
    picker.sees(f"Esc> {query}")
    picker.keys("Escape")
    until(lambda: "Esc>" not in picker.screen(), what=picker.screen)
    return picker


@pytest.mark.parametrize("query", ["gate", "permission", "second"])
def test_the_filter_sees_all_of_a_row(history, query):
    history.register(session="a", name="first")
    history.register("waiting", session="b", name="second")
    picker = filtered(history, query)
    until(lambda: "first" not in picker.screen(), what=picker.screen)
    picker.at("second")


def test_a_key_is_not_taken_for_a_row_that_slipped_under_the_cursor(history):
    above = history.register("busy", session="a", name="above", ago=10)
    history.register("busy", session="b", name="meant", ago=20)
    picker = filtered(history, "!idle")
    picker.keys("Down")
    picker.at("meant")
    history.register("busy", session="c", name="below")
    picker.sees("below")
    picker.sees("run  meant")
    above.write_text(above.read_text().replace("busy", "idle"))
    picker.at("below")
    picker.keys("d")
    picker.sees("The rows have moved")
    assert len(history.lab.states()) == 3
    picker.keys("d")
    picker.sees("✓ below: hidden")


def test_a_key_that_sent_no_row_away_leaves_that_guard_on(history):
    read = history.register("busy", session="a", name="read", ago=10)
    history.register("busy", session="b", name="other", ago=20)
    picker = filtered(history, "!idle")
    picker.at("read")
    picker.keys("k")
    picker.answer("Kill read?", "n")
    picker.at("read")
    read.write_text(read.read_text().replace("busy", "idle"))
    picker.at("other")
    picker.keys("d")
    picker.sees("The rows have moved")


def test_a_request_that_takes_anothers_place_counts_as_unseen(history, monkeypatch):
    history.register("waiting", name="one", ago=20)
    picker = Picker(history.lab)
    (folder,) = history.lab.tmp.glob("fleet-pick.*")
    memory = picker_view.Picker(str(folder))
    first = until(memory.cursor).gate
    assert memory.is_previewed(*memory.shown().values())
    history.register("waiting", name="one", ago=10)
    until(lambda: (cursor := memory.cursor()) and cursor.gate != first, what=picker.screen)
    for reaction, is_seen in (1e6, False), (0, True):
        monkeypatch.setattr(picker_view, "REACTION", reaction)
        until(lambda: memory.is_previewed(*memory.shown().values()) == is_seen)  # noqa: B023


def test_a_host_that_fails_is_named_and_one_with_fewer_fields_is_shown(bare):
    answer = """echo '{"chatter": 1}'; case $* in *scan*) echo '{"id": "a", "name": "far", "turn": "ended"}' ;; esac"""
    bare.program("ssh", f"[ ! -e $TMPDIR/down ] || {{ echo no route >&2; exit 255; }}; {answer}")
    bare.env["FLEET_SCAN_HOSTS"] = "box"
    assert "far" in bare.run("fleet").stdout
    picker = Picker(bare)
    picker.at("far")
    (bare.tmp / "down").touch()
    picker.sees("✗ box: no route")


def test_it_closes_when_its_feed_is_ended(bare):
    picker = Picker(bare)
    (feed,) = bare.processes("feed")
    feed.terminate()
    picker.sees("ended 1")


def test_a_phone_shows_what_is_asked_and_follows_a_resize(bare):
    picker = Picker(bare, "fleet-pick --demo", size=(45, 24))
    picker.at("migration", "make migrate ENV=staging")
    assert "PROJECT" not in picker.screen()
    picker.keys("?")
    picker.sees("x forget")
    picker.keys("Enter")
    picker.sees("? keys")
    bare.tmux("resize-window", "-t", picker.pane, "-x", "120")
    picker.sees("PROJECT")
    picker.keys("q")
    picker.sees("ended 0")


def test_it_opens_on_a_broken_store(history):
    history.register("busy", name="runaway")
    store = history.lab.home / ".local/state/fleet/fleet.db"
    store.parent.mkdir(parents=True)
    store.write_text("not a database" * 100)
    picker = Picker(history.lab)
    picker.at("runaway")
    picker.sees("not a database")
