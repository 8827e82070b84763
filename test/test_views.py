"""What reaches the terminal."""

import re

import pytest
from lab import ROOT, until
from made_up import ID, call, reply, user
from wcwidth import wcwidth

from fleet.model.rules import state
from fleet.system import text

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202eb"


@pytest.mark.parametrize("columns", [40, 60, 80, 120, 200])
def test_the_table_fits_and_aligns(bare, columns):
    sessions = bare.records("fleet-demo")
    assert {session["state"] for session in sessions} == set(state.STATES)
    sessions[0]["name"], sessions[1]["name"] = "日本語のとても長いセッションの名前", "cafe\u0301 👩‍💻"
    sessions[9]["last_reply"] = "long " * 99
    lines = bare.run("fleet-fmt", stdin=sessions, env={"COLUMNS": str(columns)}).stdout.splitlines()
    assert max(map(text.width, lines)) in (columns, columns - 1)
    rows = lines[2 : 2 + len(sessions)]
    assert len({text.width(re.split(r"\b(?:api|web|cli|inf|bil|doc)\w*…?:", row)[0]) for row in rows}) == 1
    assert [row.split()[1] for row in rows] == sorted((s["state"] for s in sessions), key=state.STATES.index)


def test_the_demo_shows_a_backlog_and_its_morning(bare):
    assert "5 demo tasks:" in bare.sh("fleet-demo | fleet-state | fleet-fmt")
    morning = bare.run("fleet-demo", "--report", env={"COLUMNS": "100"}).stdout
    assert morning in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_characters_that_skip_wcwidth_are_narrow():
    narrow = [char for char in map(chr, range(0x3000)) if not re.match(text.NOT_PLAINLY_NARROW, char)]
    assert {wcwidth(char) for char in narrow} == {1}


def test_many_dead_sessions_fold_into_a_count(history):
    for number in range(20):
        history.write(user("go"), reply(), name=f"s{number}")
    assert "and 15 more gone" in history.lab.run("fleet").stdout
    assert history.lab.run("fleet", "--all").stdout.count("· gone") == 20


def test_no_control_character_reaches_the_terminal(history):
    history.register("waiting", name=HOSTILE, cwd="/" + HOSTILE)
    history.write(user(HOSTILE, gitBranch=HOSTILE), reply(HOSTILE), call(HOSTILE + "\nrm x", gitBranch=HOSTILE))
    for command in (
        "fleet",
        f"fleet-show {ID}",
        f"fleet-show {ID} --log",
        "fleet-scan",
        "fleet-scan | jq -c '{name}' | fleet-fmt",
    ):
        shown = history.lab.sh(command)
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f]", shown), command
    assert "\\u202eb\n  rm x" in history.lab.sh(f"fleet-show {ID}")


def test_show_has_the_whole_of_what_a_record_cuts(history):
    history.write(user("p" * 3000), reply("r" * 3000))
    assert len(history.session()["last_reply"]) == 500
    page = history.lab.run("fleet-show", ID[:8]).stdout
    assert "p" * 3000 in page
    assert "r" * 3000 in page


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_on_a_terminal_unless_no_color(bare, no_color):
    pane = bare.pane(f"NO_COLOR={no_color}", "sh", "-c", "fleet demo; cat", size=(80, 24))
    pane.sees("13 demo sessions")
    assert ("\x1b[" in bare.tmux("capture-pane", "-e", "-p", "-t", pane.id)) == (not no_color)


def test_a_long_first_scan_shows_progress_on_a_terminal(history):
    history.write(user("go"), reply())
    slow = "import time, fleet.agents.claude.summaries as s; time.monotonic = iter(range(999)).__next__; "
    pane = history.lab.pane("sh", "-c", f"read _; python -c '{slow} import fleet.cmds.quick as q; q.scan()'; cat")
    log = history.lab.tmp / "raw"
    history.lab.tmux("pipe-pane", "-t", pane.id, f"cat > {log}")
    pane.keys("Enter")
    until(lambda: log.exists() and ID in log.read_text())
    assert "Reading transcripts: 1 of 1" in log.read_text()
    assert "Reading" not in pane.screen()
