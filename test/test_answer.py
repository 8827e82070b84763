"""fleet-approve and fleet-deny, through the hook and with keys."""

import json
import re

import pytest
from lab import OPTIONS, QUESTION, agent, until


@pytest.fixture(params=["hook", "tmux"])
def via(request, lab):
    if request.param == "hook":
        lab.install()
    return request.param


def results(session):
    return json.dumps([record["message"] for record in session.transcript() if "toolUseResult" in record])


def test_exactly_one_request_is_approved(lab, via, claude):
    claude.type("@bash echo a >> x;; @bash echo a >> x")
    first = lab.records("fleet-wait", "one", "--until", "gate")
    assert lab.one("fleet-approve", stdin=first)["via"] == via
    until(lambda: len(claude.requests()) == 2)
    claude.becomes("gate")
    assert "gone" in lab.refusal("fleet-approve", stdin=first)["detail"]
    assert lab.one("fleet-deny", "one")["via"] == via
    claude.becomes("idle")
    assert (lab.project / "x").read_text() == "a\n"
    assert [(e["action"], e["ok"], e["actor"]) for e in lab.records("fleet-log", "one")] == [
        ("approve", True, "human"),
        ("approve", False, "human"),
        ("deny", True, "human"),
    ]


def test_a_denial_carries_its_message(lab, via, claude):
    claude.ask("@bash touch x", "gate")
    lab.run("fleet-deny", "one", "-m", "use make")
    claude.becomes("idle")
    assert "use make" in (results(claude) if via == "hook" else claude.prompts())
    assert not (lab.project / "x").exists()


@pytest.mark.parametrize("marked", ["1. pg", "3. Type something"])
@pytest.mark.parametrize(("typed", "answer"), [("2", "sqlite"), ("mysql, 8 or later", "mysql, 8 or later")])
def test_a_question(lab, via, claude, typed, answer, marked):
    claude.ask(QUESTION, "gate")
    claude.sees("❯ 1. pg")
    claude.choose(marked, "Down")
    assert "--answer" in lab.refusal("fleet-approve", "one")["hint"]
    assert "no option 3" in lab.refusal("fleet-approve", "one", "--answer", "3")["detail"]
    assert lab.one("fleet-approve", "one", "--answer", typed)["via"] == via
    claude.becomes("idle")
    assert [r["toolUseResult"]["answers"] for r in claude.transcript() if "toolUseResult" in r] == [
        {"Which db?": answer}
    ]


def test_several_questions_and_several_options(lab):
    steps = [{"label": label, "description": "A step"} for label in ("lint", "test", "docs")]
    questions = [
        {"question": "Which db?", "header": "DB", "multiSelect": False, "options": OPTIONS},
        {"question": "Which steps?", "header": "CI", "multiSelect": True, "options": steps},
    ]
    claude = lab.install().start("one")
    claude.ask("@tool AskUserQuestion " + json.dumps({"questions": questions}), "gate")
    assert "Which steps? (one or several)\n    1. lint: A step\n" in lab.run("fleet-show", "one").stdout
    lab.run("fleet-approve", "one", "--answer", "sqlite", "--answer", "3,1")
    claude.becomes("idle")
    assert [r["toolUseResult"]["answers"] for r in claude.transcript() if "toolUseResult" in r] == [
        {"Which db?": "sqlite", "Which steps?": "lint, docs"}
    ]


def test_an_answer_by_id_does_not_reach_a_request_about_the_same_file(lab, via, claude):
    writes = [{"file_path": str(lab.project / "n.txt"), "content": content} for content in "ab"]
    first = claude.ask("@tool Write " + json.dumps(writes), "gate")["gate"]["id"]
    assert lab.one("fleet-approve", "one", "--gate", first)["via"] == via
    until(lambda: (claude.record()["gate"] or {}).get("input") == writes[1])
    for command in "fleet-approve", "fleet-deny":
        assert "has gone" in lab.refusal(command, "one", "--gate", first)["detail"]
    lab.run("fleet-deny", "one", "--gate", claude.record()["gate"]["id"])
    assert (lab.project / "n.txt").read_text() == "a"


def test_requests_that_wait_side_by_side_have_ids_of_their_own(lab):
    (path := lab.tmp / "outside.txt").write_text("a\nb\n")
    claude = lab.install().start("one")
    claude.ask("@tool Read " + json.dumps([{"file_path": str(path), "limit": limit} for limit in (1, 2)]), "gate")
    claude.sees("1 of 2")
    first = claude.record()["gate"]["id"]
    lab.run("fleet-approve", "one", "--gate", first)
    assert "another waits" in lab.refusal("fleet-approve", "one", "--gate", first)["detail"]


@pytest.mark.parametrize("words", [["--gate", "x"], ["a", "b", "--gate", "x"], ["a", "--gate", ""]])
def test_an_id_goes_with_one_session(bare, words):
    assert "exactly one named session" in bare.run("fleet-approve", *words, status=2).stderr


def test_a_refusal_leaves_a_half_typed_answer_marked(lab, claude):
    claude.ask(QUESTION, "gate")
    claude.sees("❯ 1. pg")
    claude.choose("3. Type something", "Down")
    claude.keys("-l", "maria")
    claude.sees("❯ 3. maria")
    lab.refusal("fleet-approve", "one", "--answer", "mysql")
    assert "❯ 3. maria" in claude.screen()


def test_a_plan_and_a_file(lab, via):
    claude = lab.start("one", mode="plan")
    write = "@tool Write " + json.dumps({"file_path": str(lab.project / "n.txt"), "content": "x"})
    claude.ask(f"@tool ExitPlanMode {{}};; {write}", "gate")
    assert lab.one("fleet-approve", "one")["via"] == via
    until(lambda: (claude.record()["gate"] or {}).get("tool") == "Write")
    assert lab.one("fleet-approve", "one")["via"] == via
    until((lab.project / "n.txt").exists)


def test_a_draft_is_neither_sent_nor_changed(lab, via, claude):
    claude.type("@bash sleep 2;; @bash touch x")
    claude.draft("half typed")
    claude.becomes("gate")
    lab.run("fleet-approve", "one")
    claude.becomes("idle")
    assert (lab.project / "x").exists()
    assert claude.box().split() == ["❯", "half", "typed"]


def test_the_hook_leaves_after_an_answer_by_hand(lab):
    claude = lab.install().start("one")
    stale = [claude.ask("@bash touch x; sleep 100", "gate")]
    until(lambda: lab.processes("fleet-hook"))
    claude.press("Enter")
    until(lambda: not lab.processes("fleet-hook"), 10)
    assert "gone" in lab.refusal("fleet-deny", stdin=stale)["detail"]


def test_the_hook_hides_no_subagents_dialog_and_holds_up_no_script(lab):
    claude = lab.install().start("one")
    claude.ask(agent("@bash touch x"), "gate")
    claude.sees("Do you want to proceed?")
    assert lab.one("fleet-approve", "one")["via"] == "tmux"
    until((lab.project / "x").exists)
    lab.run("claude", "-p", "--permission-mode", "manual", "@bash touch y", status=None)
    assert not (lab.project / "y").exists()


def test_the_hook_needs_no_terminal(lab):
    lab.install().pane("python", "-c", "import pty; pty.spawn(['claude', '--permission-mode=manual', '@bash touch x'])")
    until(lambda: [record for record in lab.states() if record["gate"]])
    assert lab.one("fleet-approve", ".")["via"] == "hook"
    until((lab.project / "x").exists)


def test_no_key_unless_the_screen_shows_the_same_request(lab, claude):
    claude.ask("@bash touch x; touch y", "gate")
    (path,) = lab.account.glob("projects/*/*.jsonl")
    path.write_text(path.read_text().replace("touch x; touch y", "touch x"))
    assert "does not show" in lab.refusal("fleet-approve", "one")["detail"]
    assert claude.record()["state"] == "gate"


def test_a_panel_can_be_closed_but_not_approved(lab, claude):
    claude.type("/cost")
    claude.becomes("gate")
    lab.refusal("fleet-approve", "one")
    lab.run("fleet-deny", "one")
    assert claude.record()["state"] == "idle"


def test_a_request_that_has_waited_a_minute_notifies_once_without_a_sweep(lab):
    lab.night().start("one").ask("@bash touch x", "gate")
    until(lab.notified, 90)
    lab.sweep()
    assert [event["kind"] for event in lab.notified()] == ["gate"]


@pytest.mark.parametrize("names", [("a.txt", "b.txt"), ("one/x.txt", "two/x.txt")])
def test_of_two_requests_the_one_on_the_screen_is_answered(lab, via, claude, names):
    def on_screen():
        return re.findall(r"(?m)^ +Read\((.*)\)$", claude.screen())

    for round_ in range(3):
        paths = [lab.tmp / f"{round_}" / name for name in names]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("text")
        claude.ask("@tool Read " + json.dumps([{"file_path": str(path)} for path in paths]), "gate")
        for place in "1 of 2", "2 of 2":
            claude.sees(place)
            (shown,) = on_screen()
            result = lab.one("fleet-approve", "one")
            assert (result["via"], result["detail"]) == (via, f"approved Read: {shown}")
        claude.becomes("idle")
