"""What reaches the terminal."""

import json
import re
import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import until
from made_up import ID, call, reply, user
from wcwidth import wcwidth

from fleet.agents.claude import demo
from fleet.model.rules import state
from fleet.sessions import piped
from fleet.setup import config
from fleet.system import text, times
from fleet.views import layout, table

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202eb"


def table_of(lab, sessions, columns):
    return lab.run("fleet-fmt", stdin=sessions, env={"COLUMNS": str(columns)}).stdout.splitlines()


def awkward_demo():
    sessions = [state.add(piped.session_from(one), config.defaults(), time.time()) for one in demo.records(time.time())]
    sessions[0]["name"], sessions[1]["name"] = "日本語のとても長いセッションの名前", "cafe\u0301 👩‍💻"
    sessions[2]["tmux"] = {"session": "とても長いセッションの名前", "window": "w" * 50, "index": 12}
    sessions[9]["last_reply"], sessions[10]["title"] = "long " * 99, "題名" * 40
    return sessions


@pytest.mark.parametrize("columns", [45, 60, 80, 120, 200])
def test_the_table_fits_and_aligns(bare, columns):
    sessions = awkward_demo()
    assert {session["state"] for session in sessions} == set(state.STATES)
    lines = table_of(bare, sessions, columns)[2:]
    assert max(map(text.width, lines)) in (columns, columns - 1)
    rows = [line for line in lines[: lines.index("")] if not line.startswith(" ")]
    assert len({text.width(re.match(r".*? \d+[mh]\b", row)[0]) for row in rows}) == 1
    assert [row.split()[1] for row in rows] == sorted((s["state"] for s in sessions), key=state.STATES.index)


@pytest.mark.parametrize("columns", [45, 60, 80, 120, 200])
def test_the_table_says_what_each_session_is_about_where_it_is_and_what_it_asks(bare, columns):
    records = bare.records("fleet-demo")
    command = "terraform apply -auto-approve -var-file=staging.tfvars -target=module.orders.aws_db_instance.main"
    records[1]["gate"] |= {"kind": "permission", "tool": "Bash", "summary": command}
    lines = table_of(bare, records, columns)
    assert max(map(text.width, lines)) <= columns
    shown = "\n".join(lines)
    for session in (record for record in records if "task" not in record):
        assert session["title"][:15] in shown
        assert not session["tmux"] or "{session}:{index}".format(**session["tmux"]) in shown
    assert "make migrate ENV=staging" in shown
    assert "".join(command.split()) in "".join(shown.split())
    assert "waits for paging, which is running" in shown


def test_no_width_makes_a_line_too_long():
    rows = [table.row(session, config.defaults(), time.time()) for session in awkward_demo()]
    for columns in range(20, 170):
        one_line = layout.Layout(rows, columns, False)
        lines = [*layout.lines(rows, columns, False, True), one_line.header(), *map(one_line.line, rows)]
        assert max(map(text.width, lines)) <= columns, columns


def test_a_row_of_one_line_shows_what_a_gate_asks_on_a_phone():
    rows = [table.row(session, config.defaults(), time.time()) for session in awkward_demo()]
    narrow = layout.Layout(rows, 41, False)
    assert narrow.line(rows[0]).endswith(" make migrate ENV=staging")
    assert "Shorten the qui" in narrow.line(rows[9])


def test_the_demo_shows_a_backlog(bare):
    assert "5 demo tasks:" in bare.sh("fleet-demo | fleet-state | fleet-fmt")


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


def test_a_long_input_is_read_as_a_short_one_is(bare):
    odd = [
        '\ufeff{"a": "bom"}',
        '{"a": "\\ud83d half"}',
        '{"a": NaN}',
        "",
        "[]",
        '{"a": ' + "[" * 900 + "]" * 900 + "}",
    ]
    filler = [json.dumps({"a": "x" * 999})] * 600
    short, long = (bare.run("fleet-fmt", stdin="\n".join([*start, *odd]), status=1) for start in (filler[:1], filler))
    assert short.stdout.splitlines()[-4:] == long.stdout.splitlines()[-4:]
    assert [line[:4] for line in long.stdout.splitlines()[-4:]] == ["bom", "half", "NaN", "[[[["]
    assert "line 605: not a JSON object" in long.stderr


def test_other_records_have_a_column_for_each_field(bare):
    clock = times.clock(times.epoch("2001-02-03T04:05:06Z"), time.time())
    rows = [{"at": "2001-02-03T04:05:06Z", "id": ID, "ok": ok, "more": None} for ok in (True, 1)]
    assert table_of(bare, rows, 80) == [
        f"{'AT':{len(clock)}}  ID        OK    MORE",
        f"{clock}  11111111  true  -",
        f"{clock}  11111111  1     -",
    ]
    assert max(map(text.width, table_of(bare, rows, 14))) == 14


def test_a_result_shows_before_the_input_ends(bare):
    formatting = bare.popen(["fleet-fmt"], stdin=subprocess.PIPE)
    print(json.dumps({"id": ID, "action": "send", "ok": True, "via": None, "detail": "done"}), file=formatting.stdin)
    formatting.stdin.flush()
    assert formatting.stdout.readline() == "✓ send 11111111: done\n"


@given(st.text("ab 日é\u0301✅"), st.integers(2, 12))
def test_cutting_and_wrapping_by_cells(words, cells):
    words = text.line(words)
    assert text.width(text.fit(words, cells)) == cells
    assert (text.cut(words, cells) == words) == (text.width(words) <= cells)
    wrapped = text.wrap(words, cells, len(words) + 1)
    assert max(map(text.width, wrapped)) <= cells
    assert "".join(wrapped).replace(" ", "") == words.replace(" ", "")
