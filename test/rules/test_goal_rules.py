"""When to judge, the last word, the ceilings, and when to drive."""

import pytest
from made import LIMIT, SETTINGS, T, error, facts, goal, job, verdict

from fleet.goals import protected
from fleet.model.rules import goals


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


@pytest.mark.parametrize(
    ("said", "claims_done", "status", "final"),
    [
        ("done", False, 0, "done"),
        ("done", False, 1, "rejected"),
        ("progress", True, 1, "rejected"),
        ("progress", False, 1, "progress"),
        ("rejected", True, 0, "rejected"),
    ],
)
def test_code_has_the_last_word(said, claims_done, status, final):
    opinion = {"verdict": said, "reason": "so", "claims_done": claims_done}
    assert goals.final(opinion, [{"command": "make", "status": status, "output": ""}])["verdict"] == final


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
    given = [protected.relative(pattern, "/src") for pattern in patterns.split()]
    assert protected.matching(FILES, given) == matched.split()
