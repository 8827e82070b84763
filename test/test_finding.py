"""Telling sessions apart: titles, tmux windows, names, and a search of what was said."""

import json
import os
import re
import signal
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import Lab, Session, until
from made_up import ID, History, call, encode, error, record, reply, result, user
from sshd import serve

from fleet.agents.claude import history as transcripts
from fleet.agents.claude import search
from fleet.git import worktrees
from fleet.sessions import choose, scan
from fleet.setup import config
from fleet.system import processes

OTHER = "99999999-2222-4333-8444-555555555555"
WEEK = 7 * 86400


def found(lab, *argv):
    return [session["id"] for session in lab.records("fleet-scan", *argv)]


def unnamed(lab, *flags):
    before = {entry["pid"] for entry in lab.registry()}
    pane = lab.pane("claude", "--permission-mode", "manual", *flags)
    entry = until(lambda: [one for one in lab.registry() if one["pid"] not in before and "status" in one])[0]
    session = Session(lab, entry["sessionId"], pane.id)
    session.sees("❯\xa0")
    return session


def test_a_title_is_the_agents_own_or_else_the_first_prompt(history):
    history.write(user("<command-name>/model</command-name>"), user("Fix  the\nlogin " + "x" * 99), user("go on"))
    assert history.session()["title"] == ("Fix the login " + "x" * 99)[:79] + "…"
    history.append({"type": "ai-title", "aiTitle": "Login fix"}, {"type": "custom-title", "customTitle": "auth"})
    assert (history.session()["name"], history.session()["title"]) == ("auth", "Login fix")


def test_the_real_title_and_a_name_that_outlives_its_process(lab):
    claude = unnamed(lab)
    claude.type("@say hello")
    first = claude.becomes("idle", title="@say hello")
    assert first["name"].startswith("api-")
    claude.kill(signal.SIGTERM)
    assert claude.record()["name"] == first["name"]
    again = unnamed(lab, "--resume", claude.id)
    assert again.entries()[0]["nameSource"] == "derived"
    assert lab.one("fleet-scan", first["name"])["process"]["pid"] == again.pid
    assert lab.one("fleet-scan", again.entries()[0]["name"])["id"] == claude.id
    again.type("/rename mine")
    again.becomes("idle", name="mine")
    lab.control(title="Fix the login bug")
    titled = unnamed(lab)
    titled.ask("Please look at why nobody can log in")
    titled.becomes("idle", title="Fix the login bug")


def test_the_tmux_window_as_it_is_now(lab, claude):
    lab.tmux("rename-session", "-t", claude.pane, "wörk shop", ";", "rename-window", "-t", claude.pane, "a: b")
    assert claude.record()["tmux"] == {"session": "wörk shop", "window": "a: b", "index": 0}
    lab.tmux("new-session", "-d", "-s", "play", ";", "move-window", "-s", claude.pane, "-t", "play:7")
    lab.tmux("-L", "second", "new-session", "-d", "-s", "far", "-n", "off", "sh", "-c", "claude --name two; true")
    until(lambda: len([entry for entry in lab.registry() if "status" in entry]) == 2)
    assert {one["name"]: one["tmux"] for one in lab.records("fleet-scan")} == {
        "one": {"session": "play", "window": "a: b", "index": 7},
        "two": {"session": "far", "window": "off", "index": 0},
    }


def test_no_window_without_proof(history):
    lab, pane = history.lab, history.lab.pane("sleep", "600")
    socket, server, inside = lab.tmux("display", "-p", "-t", pane.id, "#{socket_path} #{pid} #{pane_pid}").split()
    lab.env |= {"TMUX": f"{socket},{server},0", "TMUX_PANE": pane.id}  # as an editor has, that was started there
    history.register()
    history.register(session=OTHER, pid=int(inside), procStart=processes.probe(int(inside))[0])
    assert (history.session()["tmux"], history.session(OTHER)["tmux"]["index"]) == (None, 0)
    os.kill(int(server), signal.SIGSTOP)
    assert history.session(OTHER)["tmux"] is None


def test_a_search_is_of_prompts_and_replies_alone(history):
    history.write(
        user("the Prompt"),
        reply(blocks=[{"type": "thinking", "thinking": "a thought"}]),
        call("a command"),
        result("an output"),
        record("attachment", attachment={"type": "queued_command", "prompt": "one that was queued"}),
        user("<local-command-stdout>a local thing</local-command-stdout>"),
        user("an aside", isSidechain=True),
        {"type": "api-request-blob", "message": {"role": "user", "content": "a copy"}},
        error("API Error: overloaded"),
        os.urandom(5000) + b"\n",
        encode(result("torn"))[:150],
        reply("the Reply"),
    )
    history.write(reply("a helper", isSidechain=True), name=f"{ID}/subagents/agent-a")
    said = ["THE PROMPT", "the reply", "was queued"]
    unsaid = ["thought", "command", "output", "local", "aside", "copy", "overloaded", "helper", "parentUuid", "user"]
    assert [text for text in said + unsaid if found(history.lab, "--grep", text)] == said
    assert "give a text" in history.lab.run("fleet-scan", "--grep", " ", status=2).stderr


def test_markup_is_neither_a_title_nor_in_the_way_of_a_search(history):
    command = "<command-message>fix</command-message><command-name>/fix</command-name><command-args>it</command-args>"
    filler = reply("No response requested.")
    filler["message"]["model"] = "<synthetic>"
    history.write(user("<ide_opened_file>The user opened a.py</ide_opened_file>\nTidy up"), user(command), filler)
    assert history.session()["title"] == "Tidy up"
    assert [text for text in ("/fix it", "opened", "requested") if found(history.lab, "--grep", text)] == ["/fix it"]


@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize(
    ("said", "typed"),
    [
        ("Die GRÖSSE", "größe"),
        ("ПРИВЕТ, мир", "привет"),
        ("設定ファイル", "設定"),
        ("un cafe\u0301", "CAFÉ"),
        ("un café", "cafe\u0301"),
        ("ship it 🚀", "🚀"),
        ('say "hi" in C:\\dir\\n', '"HI" in c:\\dir\\n'),
        ("one\ntwo\tthree", "one\ntwo\t"),
        ("a.*b [c]", ".*b ["),
        ("rm --force", "--force"),
    ],
)
def test_a_search_for_any_text(history, said, typed, escaped):
    history.write(json.dumps(reply(said), ensure_ascii=escaped).encode() + b"\n")
    history.write(user("something élse"), name=OTHER)
    assert found(history.lab, "--grep", typed) == [ID]


LETTERS = st.text('aAbnu0 /"\\\n\téÉЖж設🚀', min_size=1, max_size=8)


@given(st.lists(LETTERS, max_size=4), LETTERS, st.booleans(), st.binary(max_size=80))
def test_a_search_agrees_with_a_plain_one(bare, replies, typed, escaped, noise):
    path = bare.tmp / "t.jsonl"
    path.write_bytes(b"\n".join([noise, *(json.dumps(reply(one), ensure_ascii=escaped).encode() for one in replies)]))
    for text in typed, *(one[1:].swapcase() or one for one in replies):
        expected = any(text.lower() in one.lower() for one in replies)
        assert bool(search.holding(text, {str(path): 1})[0]) == expected


def test_a_search_reaches_all_history_unless_told(history):
    lab = history.lab
    old = history.write(user("a zebra", ago=WEEK, session=OTHER), name=OTHER)
    os.utime(old, (time.time() - WEEK,) * 2)
    history.write(call(), *[result("x" * 100_000)] * 200, user("a zebra"))  # enough for several cores
    assert found(lab, "--grep", "zebra") == found(lab, "--grep=zebra", "--dir", "/src") == [ID, OTHER]
    assert found(lab, "--grep", "zebra", "--since", "1d") == [ID]
    assert (found(lab, "--grep", "zebra", OTHER), found(lab, "--grep", "horse", OTHER)) == ([OTHER], [])
    assert lab.run("fleet", "--grep", "zebra").stdout.count("gone") >= 2
    lab.run("fleet-hide", ID)
    assert (found(lab, "--grep", "zebra"), found(lab, "--grep", "zebra", "--hidden")) == ([OTHER], [ID, OTHER])


def test_a_search_and_a_bare_id_reach_a_host(bare):
    with Lab() as there:
        serve(bare, {"box": there})
        History(there).write(user("it's a $ZEBRA", ago=WEEK))
        History(there).write(user("a horse"), name=OTHER)
        History(there).register(session=OTHER)
        session = bare.one("fleet-scan", "--grep", "it's a $zebra", env={"FLEET_SCAN_HOSTS": "box"})
        assert (session["id"], session["host"]) == (ID, "box")
        assert bare.one("fleet-state", stdin=[{"id": OTHER, "host": "box"}])["state"] == "idle"


def test_a_record_without_its_process_is_looked_up(history):
    history.register("waiting", waitingFor="permission prompt")
    bare_ids = [{"id": ID}, {"id": ID, "name": "mine"}, {"id": OTHER}, {"id": ID, "process": None}]
    states = history.lab.records("fleet-state", stdin=bare_ids)
    assert [one["state"] for one in states] == ["gate", "gate", "gone", "gone"]
    assert states[1]["name"] == "mine"
    assert history.lab.one("fleet-state", stdin=[{"id": ID[:8]}])["state"] == "gate"
    assert "1 gate" in history.lab.sh("fleet-scan | jq -c '{id, turn}' | fleet-fmt")
    assert history.lab.one("fleet-state", stdin=[{"id": ID, "host": "down"}], status=1)["state"] != "gone"


@pytest.mark.parametrize("live", [True, False])
def test_a_forgotten_session_makes_no_name_ambiguous(history, live):
    lab = history.lab
    for session, prompt in (ID, "Fix the login"), (OTHER, "Write the \x1b[2Jdocs"):
        history.write(user(prompt), error("API Error: 400"), {"type": "agent-name", "agentName": "api"}, name=session)
        if live:
            history.register(session=session, name="api")
    listed = lab.run("fleet-scan", "api", status=1).stderr
    assert "11111111  api  /src/my.app  Fix the login\n" in listed
    assert "Write the docs" in listed
    for session in ID, OTHER:
        history.append(user("again"), reply(), name=session)
    lab.run("fleet-hide", "--forget", OTHER)
    assert found(lab, "api") == [ID]


def test_the_agents_new_name_for_one_session_does_not_outrank_fleets_for_another(history):
    history.write(user("go", session=OTHER), {"type": "custom-title", "customTitle": "api-b1"}, name=OTHER)
    history.register(name="api-b0", nameSource="derived")
    assert history.session()["name"] == "api-b0"
    history.register(name="api-b1", nameSource="derived")
    assert "matches 2 sessions" in history.lab.run("fleet-scan", "api-b1", status=1).stderr


def test_a_folder_in_another_letter_case(history, monkeypatch):
    """With a stand-in for a disk that takes no notice of case."""
    real = history.lab.home / "work/api"
    (real / "src").mkdir(parents=True)
    history.write(user("go", cwd=f"{real}/src/removed"))
    history.write(user("go", cwd=f"{real}-two"), name=OTHER)
    sessions, typed, stat = scan.recent(config.load()), f"{history.lab.home}/Work/API", os.stat
    if not os.path.exists(typed):
        assert choose.in_folder(sessions, typed) == []
    monkeypatch.setattr(os, "stat", lambda path, **more: stat(str(path).replace("Work/API", "work/api"), **more))
    assert [session["id"] for session in choose.in_folder(sessions, typed)] == [ID]


def test_scans_in_one_process_see_each_change_and_write_nothing_without_one(history):
    def written():
        return {path: path.stat().st_mtime_ns for path in history.lab.home.rglob("*")}

    def tokens():
        return {session["id"]: session["output_tokens"] for session in scan.recent(config.load())}

    history.register(nameSource="derived")
    history.write(user("go"), reply(tokens=1))
    old = history.write(user("go", ago=WEEK), reply(tokens=20, ago=WEEK), name=OTHER)
    for path in old, old.parent:
        os.utime(path, (time.time() - WEEK,) * 2)
    assert tokens() == {ID: 1}
    before = written()
    assert (tokens(), list(scan.by_id(config.load(), [ID]))) == ({ID: 1}, [ID])
    assert written() == before
    entry = history.register(session=OTHER)
    assert tokens() == {ID: 1, OTHER: 20}
    entry.unlink()
    assert tokens() == {ID: 1}
    history.append(reply(tokens=300), name=OTHER)
    assert tokens() == {ID: 1, OTHER: 320}
    history.write(reply(tokens=4000, isSidechain=True), name=f"{ID}/subagents/agent-a")
    assert tokens() == {ID: 4001, OTHER: 320}


def test_the_log_is_the_whole_conversation(history):
    output = "\x1b[32mone\x1b[0m\n" + "more\n" * 7 + "x" * 30_000  # enough for several cores
    turns = [one for n in range(150) for one in (user(f"ask {n}"), call("a\nb\x07"), result(output), reply("ok"))]
    history.write(*turns, *turns[:4])
    log = history.lab.run("fleet-show", ID, "--log").stdout
    turn = "  → Bash: a\n    b\\x07\n    one\n" + "    more\n" * 5 + "    … 3 more lines\n\nClaude, "
    assert re.findall(rf"\n  ask (\d+)\n{re.escape(turn)}", log) == [str(number) for number in range(150)]


def test_a_forgotten_session_is_not_in_the_report(history):
    history.write(user("go"), reply())
    history.write(user("go"), error("API Error: 400"), name=OTHER)
    assert len(history.lab.records("fleet-report", "--json")) == 2
    history.lab.run("fleet-hide", "--forget", ID, OTHER)
    assert history.lab.records("fleet-report", "--json") == []


@pytest.mark.parametrize("project", ["my.app", "設定"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_worktree_of_fleets_shows_its_project(history, project, linked):
    lab = history.lab.repository()
    lab.run("git", "clone", "-q", lab.project, lab.home / project)
    if linked:
        (lab.home / ".local/state").mkdir(parents=True)
        (lab.home / ".local/state/fleet").symlink_to(lab.tmp)
    path, _ = worktrees.reserve(str(lab.home / project), "task", ID, lambda _: False)
    history.write(user("go", cwd=f"{path}/src"))
    assert f" {project}:main " in lab.run("fleet", env={"COLUMNS": "200"}).stdout


def test_a_history_that_is_listed_on_several_cores(history, monkeypatch):
    monkeypatch.setattr(transcripts, "PARALLEL_FROM", 0)
    for number in range(5):
        history.folder = history.folder.with_name(f"project{number}")
        last = history.write(user("go"), reply(tokens=number + 1), name=f"s{number}")
    assert sorted(session["output_tokens"] for session in scan.recent(config.load())) == [1, 2, 3, 4, 5]
    last.unlink()
    assert len(scan.recent(config.load())) == len(list(history.lab.home.glob(".cache/fleet/*/*"))) == 4
