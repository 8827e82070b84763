"""How unattended runs end, what keeps the machine awake, and what needs the person."""

import pytest
from made import LIMIT, OWN, SETTINGS, T, error, facts, goal, holder, job, run, sign, verdict

from fleet.model.rules import attention, changes, news, runs, state

HELD = changes.hold(job("prompt"), "why")
FAILED = job(status="failed", reason="gave up", closed=T - 9)
NO_LOGIN = {"turn": T - 60, "at": T, "reason": "no login", "cause": "login", "tries": 0}


def alone(status="idle", bound=None, night=None, **more):
    return facts(status, notes={"run": run(**night or {}), "goal": bound}, **more)


def check(found, words):
    assert words in found if words else found is None


@pytest.mark.parametrize(
    ("known", "words"),
    [
        (alone(), "its turn is over"),
        (alone("busy"), None),
        (alone("unknown"), None),
        (alone(jobs=[job("prompt")]), None),
        (alone(jobs=[HELD]), "held: why"),
        (alone(jobs=[FAILED]), "gave up"),
        (alone(error=error(LIMIT)), LIMIT),
        (alone(turn="interrupted"), "was stopped"),
        (alone(None, turn="open"), "in the middle of a turn"),
        (alone(night={"latest": T - 1}), None),
        (alone(bound=goal()), None),
        (alone(bound=goal(verdict=verdict())), None),
        (alone(bound=goal(verdict=verdict("done"))), "its verdict is done"),
        (alone(bound=goal(verdict=verdict(), halted="spent")), "halted: spent"),
        (alone(bound=goal(unjudged=NO_LOGIN)), "its turn is over"),
    ],
)
def test_when_a_run_is_over(known, words):
    check(runs.ending(known, SETTINGS, T), words)


OVER = {"own": OWN, "finished": T - 9}


@pytest.mark.parametrize(
    ("known", "deed"),
    [
        (alone("busy", turn="open", active=T - 1199), None),
        (alone("busy", turn="open", active=T - 1200), "stop"),
        (facts("busy", turn="open", active=T - 9999), None),
        (alone(holder("waiting", changed=T - 600), turn="open"), None),
        (alone(holder("waiting", changed=T - 611), turn="open"), "stop"),
        (alone(night=OVER), "close"),
        (alone(night=OVER | {"own": None}), None),
        (alone(night=OVER | {"own": OWN | {"start": "71"}}), None),
        (alone("shell", night=OVER), None),
        (alone(night=OVER, jobs=[job("prompt")]), None),
        (alone(night=OVER, bound=goal()), None),
        (alone("busy", night={"own": OWN, "latest": T - 86401}), "close"),
    ],
)
def test_what_fleet_ends(known, deed):
    cutoff = runs.cutoff(known, SETTINGS, T)
    assert (cutoff and cutoff["deed"]) == deed


@pytest.mark.parametrize(
    ("known", "awake"),
    [
        (alone("busy"), True),
        (alone("busy", jobs=[job("prompt", due=T + 999_999)]), True),
        (alone(bound=goal()), True),
        (alone(jobs=[job(due=T + 999_999)]), False),
        (alone(night={"finished": T - 9}), False),
        (facts("busy"), False),
    ],
)
def test_what_keeps_the_machine_awake(known, awake):
    assert runs.at_work(known) == awake


@pytest.mark.parametrize(
    ("known", "words"),
    [
        (facts(), None),
        (facts(None, turn="open"), None),
        (alone(), None),
        (alone("busy", turn="open"), None),
        (alone(None, turn="open"), "did not finish"),
        (alone(None, turn="open", jobs=[job()]), None),
        (alone(turn="interrupted", night={"finished": T, "why": "no progress"}), "no progress"),
        (alone(error=error(LIMIT)), "did not finish"),
        (facts(jobs=[HELD]), "its prompt is held: why"),
        (facts(jobs=[FAILED, job("prompt", number=2, status="finished", closed=T)]), "gave up"),
        (facts(jobs=[job(wait={"on": "reading", "until": None}, reason="no reading")]), "no reading"),
        (facts(jobs=[job(wait={"on": "reserve", "until": T + 9})]), None),
        (facts(notes={"goal": goal()}), None),
        (facts(None, notes={"goal": goal(verdict=verdict())}), "no sweep has taken it up"),
        (facts(notes={"goal": goal(unjudged=NO_LOGIN)}), "no login"),
        (facts(notes={"goal": goal()}, turn="interrupted"), "no job will move it on"),
        (facts(None, notes={"goal": goal(verdict=verdict("done"))}), None),
        (facts(notes={"goal": goal(halted="spent")}, error=error(LIMIT)), "halted"),
    ],
)
def test_what_waits_for_the_person(known, words):
    check(attention.dropped(known, None, SETTINGS), words)


@pytest.mark.parametrize(
    ("known", "paused"),
    [
        (alone("busy", turn="open"), True),
        (alone("busy"), False),
        (alone("waiting", turn="open"), False),
        (facts("busy", turn="open"), False),
    ],
)
def test_what_the_reserve_pauses(known, paused):
    assert runs.can_be_paused(known) == paused


def test_a_failed_job_is_off_the_list_once_the_person_has_been_there():
    assert attention.dropped(facts(jobs=[FAILED]), sign("typed", T - 1), SETTINGS) is None


@pytest.mark.parametrize(
    ("known", "idle", "gives_up"),
    [
        (facts(), True, False),
        (facts(notes={"goal": goal(verdict=verdict("done"))}), True, True),
        (facts(notes={"goal": goal(verdict=verdict("rejected"))}), True, True),
        (facts(jobs=[HELD]), True, True),
        (facts("busy", jobs=[HELD]), False, False),
        (facts(None), False, True),
        (alone(None), False, True),
        (alone(None, turn="open"), False, False),
        (alone(None, turn="open", jobs=[FAILED]), False, True),
        (facts(None, notes={"goal": goal(verdict=verdict())}), False, False),
        (facts(None, jobs=[job()]), False, False),
        (facts(error=error(LIMIT), jobs=[changes.hold(job(), "why", lifts=True)]), False, True),
        (facts("waiting"), False, True),
        (alone("waiting"), False, False),
    ],
)
def test_waiting_for_a_session(known, idle, gives_up):
    session = state.add(known["session"], SETTINGS, T)
    assert (attention.has_reached(session, ["idle"]), attention.needs_help(session, SETTINGS, T)) == (idle, gives_up)


@pytest.mark.parametrize(
    ("known", "told"),
    [
        (alone(night={"finished": T}), True),
        (alone(), False),
        (alone(night={"finished": T}, jobs=[HELD]), False),
        (alone(night={"finished": T}, bound=goal(verdict=verdict("done"))), False),
    ],
)
def test_the_end_of_a_run_is_not_told_twice_over(known, told):
    assert (news.of_run(known) is not None) == told
