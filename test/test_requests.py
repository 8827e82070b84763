"""A request as fleet-show and the picker's preview print it."""

import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import ID, call, reply, result, user

from fleet.sessions import piped
from fleet.views import diffs, request

NUMBERS = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def shown(bare):
    def show(tool, present=None, name="a.txt", host=None, **arguments):
        path = bare.project / name
        if present is not None:
            path.write_bytes(present.encode(errors="surrogateescape"))
        arguments["notebook_path" if tool == "NotebookEdit" else "file_path"] = str(path)
        gate = {"id": "g", "kind": "permission", "tool": tool, "input": arguments}
        lines = request.lines(piped.session_from({"id": ID, "gate": gate, "host": host}), False)
        assert any(line.endswith(f"_path: {path}") for line in lines)
        return [line[2:] for line in lines[1:] if "_path: " not in line]

    return show


def test_an_edit_is_a_diff_in_its_place(shown):
    lines = shown("Edit", NUMBERS, old_string="ne 10", new_string="me 10", replace_all=False)
    context = [f" line {number}" for number in (7, 8, 9, 11, 12, 13)]
    assert lines == ["@@ -7,7 +7,7 @@", *context[:3], "-line 10", "+lime 10", *context[3:]]


def test_replace_all_shows_every_place(shown):
    lines = shown("Edit", NUMBERS, old_string="0", new_string="X", replace_all=True)
    assert lines[0] == "(replace_all: 2 places)"
    assert [line for line in lines if line[0] in "+-"] == ["-line 10", "+line 1X", "-line 20", "+line 2X"]


@pytest.mark.parametrize(
    ("content", "host", "said"),
    [
        ("a\nx\n", None, "does not have this exact text"),
        ("a\nb", "box", "not on this machine"),
        ("\0", None, "binary"),
    ],
)
def test_an_edit_that_cannot_be_placed_shows_its_own_words(shown, content, host, said):
    *notes, _, kept, old, new = shown(
        "Edit", content, host=host, old_string="a\nb", new_string="a\nc", replace_all=True
    )
    assert (kept, old, new) == (" a", "-b", "+c")
    assert said in " ".join(notes)
    assert "replace_all" in " ".join(notes)


def test_the_edits_of_a_multi_edit_build_on_each_other(shown):
    edits = [{"old_string": "a", "new_string": "b"}, {"old_string": "b", "new_string": "c"}]
    assert shown("MultiEdit", "a\n", edits=edits) == ["@@ -1,1 +1,1 @@", "-a", "+c"]
    assert [line for line in shown("MultiEdit", "z\n", edits=edits) if line[0] in "+-"] == ["-a", "+b", "-b", "+c"]


def test_a_write_shows_what_it_replaces(shown):
    assert shown("Write", content="x") == ["(a new file)", "@@ -0,0 +1,1 @@", "+x", diffs.NO_NEWLINE]
    assert shown("Write", "a\nb\n", content="a\n") == ["(this replaces the file)", "@@ -1,2 +1,1 @@", " a", "-b"]
    assert shown("Write", "a\n", content="a\n")[-1] == "No line changes."


def test_a_link_is_named_and_a_pipe_is_not_opened(bare, shown):
    (bare.project / "link").symlink_to(bare.home / ".profile")
    assert shown("Write", name="link", content="x\n")[0] == f"a link to: {bare.home}/.profile"
    (bare.project / "lib").symlink_to(bare.home)
    assert shown("Write", name="lib/x", content="x\n")[0] == f"a link to: {bare.home}/x"
    os.mkfifo(bare.project / "pipe")
    assert "no regular file" in shown("Write", name="pipe", content="x\n")[0]


def test_the_other_lines_of_a_secret_file_stay_out(shown):
    lines = shown("Edit", "KEY=hush\nPORT=1\n", name=".env", old_string="PORT=1", new_string="PORT=2")
    assert lines == ["@@ -2,1 +2,1 @@", "-PORT=1", "+PORT=2"]


def test_a_notebooks_cell(shown):
    notebook = json.dumps({"cells": [{"id": "c1", "source": ["x = 1\n", "y = 2"]}]})
    changed = shown("NotebookEdit", notebook, cell_id="c1", new_source="x = 1\ny = 3")
    assert changed == ["cell_id: c1", "(this replaces the cell)", "@@", " x = 1", "-y = 2", "+y = 3"]
    deleted = shown("NotebookEdit", cell_id="cell-0", new_source="", edit_mode="delete")
    assert deleted[-3:] == ["@@", "-x = 1", "-y = 2"]
    assert shown("NotebookEdit", cell_id="c1", new_source="z", edit_mode="insert")[-3:] == ["(a new cell)", "@@", "+z"]
    assert "not known" in shown("NotebookEdit", cell_id="c9", new_source="z")[1]


def test_no_byte_of_a_request_is_hidden(shown):
    lines = shown("Write", "same\n", content="same \t\n\x1b[32mgreen\r\na\u202e\xa0\ufe0f\x0cb\n", mode="\x1b[8m")
    assert lines[0] == r"mode: \x1b[8m"
    assert lines[-4:] == ["-same", "+same␣⇥", r"+\x1b[32mgreen\r", r"+a\u202e\xa0\ufe0f\x0cb"]


def test_arguments_of_another_shape_are_listed(shown):
    assert shown("Edit", "a", old_string=1, new_string=None) == ["old_string: 1", "new_string: null"]


def test_a_large_change_is_whole(shown):
    before = "".join(f"{number % 7}\n" for number in range(50_000))
    lines = shown("Write", before, content=before.replace("3", "x"))
    assert lines.count("+x") == lines.count("-3") == before.count("3")
    lines = shown("Edit", before, old_string="3", new_string="x", replace_all=True)
    assert lines == ["(replace_all: 7143 places)", "@@", "-3", "+x"]


@given(*[st.text("ab\n", max_size=60)] * 2, st.sampled_from([0, 3]))
def test_a_diff_turns_the_one_text_into_the_other(before, after, context):
    old, made, at = diffs.split(before), [], 0
    diff = "".join(f"{line}\n" for line in diffs.unified(old, diffs.split(after), context))
    for sign, line, unended in re.findall(r"(?m)^([-+ @])(.*\n)(\\.*\n)?", diff):
        line = line[:-1] if unended else line
        if sign == "@":
            first, count = map(int, re.findall(r"\d+", line)[:2])
            made, at = made + old[at : first - bool(count)], first - bool(count)
        if sign in "- ":
            assert old[at] == line
            at += 1
        if sign in "+ ":
            made.append(line)
    assert "".join(made + old[at:]) == after


def test_colour_codes_show_in_a_request_and_nowhere_else(history):
    green = "\x1b[32mpassed\x1b(B\x1b[m"
    history.write(user(green), call(), result(green), reply(green + "\x1b[32m" * 200))
    for command in "fleet", f"fleet-show {ID}", f"fleet-show {ID} --log":
        shown = history.lab.sh(f"COLUMNS=900 {command}")
        assert "passed" in shown
        assert not re.search(r"\[3|\[m|\(B|x1b", shown), command
    history.register("waiting")
    history.append(user("go"), call(f"echo {green}"))
    for command in "fleet", f"fleet-show {ID}":
        assert r"echo \x1b[32mpassed\x1b(B\x1b[m" in history.lab.sh(command)


@pytest.mark.parametrize(
    ("before", "old", "new", "diff", "after"),
    [
        ("one\ntwo\none\n", "one", "1", ["@@ -1,3 +1,3 @@", "-one", "+1", " two", "-one", "+1"], "1\ntwo\n1\n"),
        ("a # b\nc\n", " # b", "", ["@@ -1,2 +1,1 @@", "-a # b", "-c", "+ac"], "ac\n"),
        ("a # b\r\nc\r\nd\r\ne\n", " # b", "", ["@@ -1,4 +1,3 @@", "-a # b", "-c", "+ac"], "ac\r\nd\r\ne\n"),
        ("f(X)\ny X\nz\n", "X", "", ["@@ -1,3 +1,2 @@", " f(X)", "-y X", "-z", "+y z"], "f(X)\ny z\n"),
        ("a\r\nb\r\n", "a\nb", "a\nc\nd", ["@@ -1,2 +1,3 @@", " a", "-b", "+c", "+d"], "a\r\nc\r\nd\r\n"),
    ],
)
def test_the_real_programs_edit_does_what_its_diff_says(lab, before, old, new, diff, after):
    path = lab.project / "a.txt"
    path.write_bytes(before.encode())
    edit = {"file_path": str(path), "old_string": old, "new_string": new, "replace_all": True}
    claude = lab.install().start("one")
    claude.ask(f"@tool Read {json.dumps({'file_path': str(path)})};; @tool Edit {json.dumps(edit)}", "gate")
    assert "  Edit a.txt\n" in lab.run("fleet", env={"COLUMNS": "45"}).stdout
    page = lab.run("fleet-show", "one").stdout
    assert "".join(f"  {line}\n" for line in diff) in page
    lab.sh(re.search("fleet-approve .*", page)[0])
    claude.becomes("idle")
    assert path.read_bytes() == after.encode()
