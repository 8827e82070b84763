"""When to judge, the last word, the ceilings, and when to drive."""

import pytest
from made import LIMIT, SETTINGS, T, error, facts, goal, job, verdict

from fleet.goals import patterns as globs
from fleet.model.rules import attention, goals, news, state, verdicts


def unjudged(cause, tries, at=T - 5):
    return goal(unjudged={"turn": T - 60, "at": at, "reason": "no", "cause": cause, "tries": tries})


@pytest.mark.parametrize(
    ("status", "bound", "due"),
    [
        ("idle", goal(), True),
        (None, goal(), True),
        ("busy", goal(), False),
        ("unknown", goal(), False),
        ("idle", None, False),
        ("idle", goal(verdict=verdict()), False),
        ("idle", goal(verdict=verdict(turn=T - 900)), True),
        ("idle", goal(halted="spent"), False),
        ("idle", goal(turn_before=T - 60), False),
        ("idle", goal(turn_before=T - 900), True),
        ("idle", goal(verdict=verdict("done", lapsed=True)), False),
        ("idle", unjudged("neighbour", 0), True),
        ("idle", unjudged("fault", 2), True),
        ("idle", unjudged("fault", 3, T - 9999), False),
        ("idle", unjudged("limit", 3), False),
        ("idle", unjudged("limit", 3, T - 1800), True),
        ("idle", unjudged("limit", 15, T - 1800), False),
        ("idle", unjudged("login", 0), True),
    ],
)
def test_when_a_turn_is_judged(status, bound, due):
    assert goals.due_for_verdict(facts(status, notes={"goal": bound}), SETTINGS, T) == due


FAILING, EDITED, TAMPERED = ("check", "rejected"), ("original tests", "blocked"), ("protected paths", "rejected")


@pytest.mark.parametrize(
    ("said", "claims_done", "found", "final"),
    [
        ("done", False, [("check", "done")], "done"),
        ("done", False, [FAILING], "rejected"),
        ("progress", True, [FAILING], "rejected"),
        ("progress", False, [FAILING], "progress"),
        ("blocked", False, [FAILING], "blocked"),
        ("blocked", True, [FAILING], "rejected"),
        ("rejected", True, [], "rejected"),
        ("done", True, [EDITED], "blocked"),
        ("progress", False, [EDITED], "progress"),
        ("rejected", True, [EDITED], "rejected"),
        ("done", True, [EDITED, ("hidden tests", "rejected")], "rejected"),
        ("progress", False, [TAMPERED], "rejected"),
    ],
)
def test_code_has_the_last_word(said, claims_done, found, final):
    opinion = {"verdict": said, "reason": "so", "claims_done": claims_done}
    assert verdicts.final(opinion, [verdicts.finding(*one, "why") for one in found])["verdict"] == final


@pytest.mark.parametrize(
    ("command", "output", "lacks"),
    [
        ("pytest", "no tests ran in 0.01s", True),
        ("pytest tests/test_new.py", "", True),
        ("python -m unittest tests.test_new.Case", "FAILED (errors=1)", True),
        ("cd tests && python ./test_new.py", "", True),
        ("pytest tests/a/test_new.py", "1 failed", False),
        ("pytest", "tests/old/test_new.py:3\n1 failed", False),
        ("pytest -k new", "2 deselected in 0.01s", True),
        ("pytest --cov", "9 passed\nFAIL Required test coverage of 90% not reached", True),
        ("pytest --cov", "1 failed, 8 passed\nFAIL Required test coverage of 90% not reached", False),
        ("pytest", "FAILED tests/test_old.py::test_new - assert\n1 failed, 1 deselected", False),
        ("pytest", "FAILED tests/my_test_new.py", False),
        ("./check", "", False),
    ],
)
def test_a_check_that_only_lacks_new_tests(command, output, lacks):
    assert bool(verdicts.lacked({"command": command, "status": 1, "output": output}, ["tests/test_new.py"])) == lacks


def test_an_old_test_may_lack_new_data_but_not_new_code():
    failure = {"command": "pytest", "status": 1, "output": "No such file: 'data/a.json'\ntests/calc.py:3\n1 failed"}
    assert verdicts.lacked(failure, ["tests/data/a.json", "tests/b.json", "tests/calc.py"]) == {"tests/data/a.json"}


@pytest.mark.parametrize(
    ("before", "given", "spent", "halted"),
    [
        (goal(), verdict(), 999, None),
        (goal(), verdict(), 1000, "budget"),
        (goal(cycles=11), verdict(), 0, "12 of 12"),
        (goal(cycles=11), verdict("done"), 1000, None),
        (goal(streak=2), verdict("rejected"), 0, "3 turns in a row"),
        (goal(streak=2), verdict(unchanged=True), 0, "3 turns in a row"),
        (goal(streak=2), verdict(), 0, None),
        (goal(streak=2, cycles=11), verdict("blocked"), 1000, None),
        (goal(streak=2, cycles=11, verdict=verdict("rejected")), verdict("rejected"), 0, None),
    ],
)
def test_the_ceilings(before, given, spent, halted):
    after = goals.after_verdict(before, given, spent, SETTINGS)["halted"]
    assert halted in after if halted else after is None


def judged(known=None, **fields):
    return facts(notes={"goal": goal(verdict=verdict()) | fields}, **known or {})


CANCELLED = job("cycle", status="cancelled", closed=T - 5, asked=T - 59)


@pytest.mark.parametrize(
    ("known", "why", "wanted"),
    [
        (judged(), None, True),
        (judged({"status": None}), None, True),
        (facts(), "no goal", False),
        (judged(drive=False), "lacks --drive", False),
        (judged(drive=False, taken_over="you typed into it"), "driving ended, as you typed", False),
        (judged(halted="spent"), "halted", False),
        (judged({"output_tokens": 1000}), "budget", False),
        (judged({"error": error(LIMIT)}), "night shift", False),
        (judged({"status": "waiting", "turn": "open"}), "gate", False),
        (judged({"replied": T - 5}), "no verdict", False),
        (judged(verdict=verdict("rejected")), "is rejected", False),
        (judged(verdict=verdict("done")), "is done", False),
        (judged(verdict=verdict("done", lapsed=True)), "is done", False),
        (judged(verdict=verdict("blocked"), retries=2), "is blocked", False),
        (judged(verdict=verdict("rejected"), retries=2, retried=1), None, True),
        (judged(verdict=verdict("rejected"), retries=2, retried=2), "is rejected", False),
        (judged(verdict=verdict("rejected"), retries=2, retried=2, driven=T - 60), "has had its prompt", False),
        (judged(driven=T - 60), "has had its prompt", False),
        (judged({"jobs": [job("cycle")]}), None, False),
        (judged({"jobs": [CANCELLED]}), None, False),
        (judged({"jobs": [CANCELLED]}, revision=T - 1), None, True),
    ],
)
def test_when_a_cycle_follows(known, why, wanted):
    found = goals.why_no_cycle(known, SETTINGS)
    assert why in found if why else found is None
    assert (goals.wanted_cycle(known, SETTINGS) is not None) == wanted
    assert goals.wanted_cycle(known, SETTINGS | {"drive.enabled": False}) is None


def test_a_retry_is_used_when_its_prompt_goes_out():
    rejected = goal(verdict=verdict("rejected"), retries=1)
    sent = goals.after_sending(rejected, T - 60, True)
    assert (sent["retried"], goals.after_sending(sent, T - 60, True)) == (1, sent)
    assert goals.after_sending(sent, T - 60, False) == rejected
    assert goals.after_sending(goal(verdict=verdict()), T - 60, True)["retried"] == 0


@pytest.mark.parametrize(
    ("known", "is_in", "needs_person", "told", "goes_on"),
    [
        (judged(verdict=verdict("blocked")), "blocked", True, "blocked", False),
        (judged(verdict=verdict("rejected")), "drift", True, "drift", False),
        (judged(verdict=verdict("rejected"), retries=1), "drift", False, None, True),
        (judged(verdict=verdict("rejected"), retries=1, drive=False), "drift", True, "drift", False),
        (judged(verdict=verdict("done", lapsed=True)), "idle", False, None, False),
        (judged(verdict=None, turn_before=T - 60), "idle", True, None, False),
    ],
)
def test_what_a_verdict_asks_of_the_person(known, is_in, needs_person, told, goes_on):
    session = state.add(known["session"], SETTINGS, T)
    waits = attention.is_in_trouble(session, SETTINGS) or attention.dropped(known, None, SETTINGS) is not None
    assert (session["state"], waits, goals.between_cycles(known, SETTINGS)) == (is_in, needs_person, goes_on)
    assert (news.of_state(known, 0, SETTINGS, T) or {}).get("kind") == told


FILES = ["conftest.py", "src/conftest.py", "src/tests/a.py", "tests/a.py", "tests/unit/b.py", "tests/data.txt"]


@pytest.mark.parametrize(
    ("patterns", "matched"),
    [
        ("tests", "src/tests/a.py tests/a.py tests/unit/b.py tests/data.txt"),
        ("./tests/", "tests/a.py tests/unit/b.py tests/data.txt"),
        ("/tests", "tests/a.py tests/unit/b.py tests/data.txt"),
        ("/src/tests", "tests/a.py tests/unit/b.py tests/data.txt"),
        ("tests/**", "tests/a.py tests/unit/b.py tests/data.txt"),
        ("tests/**/*.py", "tests/a.py tests/unit/b.py"),
        ("conftest.py", "conftest.py src/conftest.py"),
        ("tests/** !*.txt", "tests/a.py tests/unit/b.py"),
        (".", " ".join(FILES)),
    ],
)
def test_protected_patterns_are_those_of_gitignore(patterns, matched):
    given = [globs.relative(pattern, "/src") for pattern in patterns.split()]
    assert globs.matching(FILES, given) == matched.split()
