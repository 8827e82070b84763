"""What an answer to a question means, and which requests are worth a notification."""

import pytest
from made import SETTINGS, T

from fleet.model.gate import Option, Question
from fleet.model.rules import answers, news
from fleet.sessions import piped
from fleet.system import times


def question(*labels, several=False):
    return Question("Which?", [Option(label, "", "") for label in labels], several)


ONE, MANY, COUNTS = question("pg", "sqlite"), question("lint", "test", "docs", several=True), question("2", "4", "3")


@pytest.mark.parametrize(
    ("asked", "typed", "meant"),
    [
        (ONE, "2", "sqlite"),
        (ONE, " 1 ", "pg"),
        (ONE, "2)", "sqlite"),
        (ONE, "1.", "pg"),
        (ONE, "#2", "sqlite"),
        (ONE, "=2", "2"),
        (ONE, "sqlite", "sqlite"),
        (ONE, "2 of each", "2 of each"),
        (ONE, "5432", "5432"),
        (ONE, "=x", "=x"),
        (ONE, "٢", "٢"),
        (MANY, "3,1", "lint, docs"),
        (MANY, "1 2 2", "lint, test"),
        (MANY, "2", "test"),
        (COUNTS, "1", "2"),
        (COUNTS, "3", "3"),
        (COUNTS, "4", "4"),
        (COUNTS, "#2", "4"),
        (COUNTS, "=2", "2"),
        (question(), "2", "2"),
    ],
)
def test_an_answer(asked, typed, meant):
    assert answers.meaning(asked, typed) == meant


@pytest.mark.parametrize(
    ("asked", "typed", "why"),
    [
        (ONE, "3", "no option 3; '=3' sends the text"),
        (ONE, "0", "no option 0"),
        (ONE, "#12", "no option 12"),
        (ONE, "1,2", "takes one option"),
        (MANY, "1,4", "no option 4"),
        (COUNTS, "2", "'#2' is '4', and '=2' is '2'"),
    ],
)
def test_an_answer_that_could_be_misread_is_refused(asked, typed, why):
    with pytest.raises(ValueError, match=why):
        answers.meaning(asked, typed)


@pytest.mark.parametrize("asked", [ONE, MANY, COUNTS, question("8", "1")])
def test_the_first_option_is_never_in_doubt(asked):
    assert answers.meaning(asked, answers.first_option(asked)) == asked.options[0].label


def gate(name, waited, hook=None):
    blank = dict.fromkeys(("summary", "input", "agent"))
    return blank | {"id": name, "kind": "permission", "tool": "Read", "since": times.iso(T - waited), "hook": hook}


@pytest.mark.parametrize(
    ("gates", "unattended", "told"),
    [
        ([gate("a", 59)], False, []),
        ([gate("a", 61), gate("b", 61)], False, ["a"]),
        ([gate("a", 61, hook=1), gate("b", 61, hook=2)], False, ["a", "b"]),
        ([gate("a", 61, hook=1)], True, []),
    ],
)
def test_which_requests_are_told_of(gates, unattended, told):
    session = {"id": "s", "process": {"status": "waiting"}, "gate": gates[0], "unattended": unattended}
    facts = {"session": piped.session_from(session), "gates": gates}
    assert [one["id"] for one in news.overdue_gates(facts, SETTINGS, T)] == told
