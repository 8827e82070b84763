"""May this job go now?"""

import made
import pytest
from made import FATAL, LIMIT, OUTAGE, SETTINGS, T, error, failure, goal, holder, job, sent, sign, verdict

from fleet.model.rules import changes, jobs, line, pace

DRIVEN = {"notes": {"goal": goal(verdict=verdict())}}
AFTER_LIMIT = {"cause": "usage", "cut_at": T - 50}
RESERVE = {"kind": "reserve", "reason": "the week is 95% used", "until": T + 900}
NO_LOGIN = {"kind": "login", "reason": "no login"}
ARRIVED = {"how": "delivered", "at": T - 4, "answer": None}
REPLY, FAILURE = ARRIVED | {"answer": "reply"}, ARRIVED | {"answer": "failure"}
OPEN = {"turn": "open", "prompted": T - 4, "active": T - 4}
SAT_OUT = [job(status="finished", cause="usage", closed=T - 99, number=n) for n in (7, 8, 9)]
LOST = [job(status="finished", cause="lost", closed=T - 99, number=n) for n in range(10, 22)]
TRIAL = sent(session="other", **AFTER_LIMIT)
SETBACK = {"at": T - 1, "due": T + 600, "reason": "as other found", "model": None}


def paced(**fields):
    return {"pace": {"started": 0, "answered": 0, "setback": None} | fields}


def decide(one, known=None, situation=None, settings=None, now=T):
    known = dict(known or {})
    facts = made.facts(jobs=[one, *known.pop("jobs", [])], **known)
    return jobs.decide(one, made.situation(facts, **situation or {}), SETTINGS | (settings or {}), now)


# name: the job, the facts, the rest of the situation, the step, and words of the reason
PENDING = {
    "due": (job(), {}, {}, "go", ""),
    "a prompt": (job("prompt"), {}, {}, "go", ""),
    "a cycle": (job("cycle"), DRIVEN, {}, "go", ""),
    "a dead session": (job(), {"status": None}, {}, "go", ""),
    "a dead session's cycle": (job("cycle"), DRIVEN | {"status": None}, {}, "go", ""),
    "a background shell": (job(), {"status": "shell"}, {}, "go", ""),
    "not checked yet": (job(), {}, {"checked": False}, "check", ""),
    "not due": (job(due=T + 1), {}, {}, "wait", ""),
    "busy": (job(), {"status": "busy"}, {}, "wait", "running turn"),
    "suspended": (job(), {"status": "suspended"}, {}, "wait", "running turn"),
    "at a gate": (job(), {"status": "waiting"}, {}, "wait", "running turn"),
    "may be live": (job(), {"status": "unknown"}, {}, "wait", "may be live"),
    "at the limit menu": (
        job(**AFTER_LIMIT),
        {"status": holder("waiting", waiting_for="dialog open"), "error": error(LIMIT)},
        {},
        "go",
        "",
    ),
    "behind a resume": (job("prompt"), {"jobs": [job(number=2, due=T + 99)]}, {}, "wait", "the resume before it"),
    "a cycle before a later prompt": (
        job("cycle"),
        DRIVEN | {"jobs": [job("prompt", number=2, due=T + 99, asked=T + 99)]},
        {},
        "go",
        "",
    ),
    "the person came": (job(), {}, {"person": sign("typed")}, "end", "you typed"),
    "the person came before": (job(), {}, {"person": sign("typed", T - 40)}, "go", ""),
    "the person's own prompt stays": (job("prompt"), {}, {"person": sign("ended")}, "go", ""),
    "the person came before a cycle": (job("cycle"), DRIVEN, {"person": sign("sent")}, "end", "you sent"),
    "it went on by itself": (job(**AFTER_LIMIT), {"replied": T - 5}, {}, "end", "by itself"),
    "paused": (job(cause="reserve"), {"turn": "interrupted"}, {}, "go", ""),
    "it ended before it was paused": (job(cause="reserve"), {}, {}, "end", "by itself"),
    "a halted goal": (job(), {"notes": {"goal": goal(halted="spent")}}, {}, "end", "halted"),
    "a halted goal's prompt": (job("prompt"), {"notes": {"goal": goal(halted="spent")}}, {}, "hold", "halted"),
    "a new goal": (job("cycle"), {"notes": {"goal": goal(verdict=verdict(), revision=T)}}, {}, "end", "has changed"),
    "a cleared goal": (job("cycle"), {}, {}, "end", "cleared"),
    "a newer turn": (job("cycle"), DRIVEN | {"replied": T - 5}, {}, "end", "no longer the newest"),
    "an amended goal": (job("cycle"), {"notes": {"goal": goal()}}, {}, "end", "no longer the newest"),
    "taken over": (job("cycle"), {"notes": {"goal": goal(drive=False, taken_over="x")}}, {}, "end", "driving ended"),
    "a newer limit": (job(**AFTER_LIMIT), {"error": error(LIMIT, T - 5, T + 99)}, {}, "wait", "limit to reset"),
    "a newer fatal error": (job(**AFTER_LIMIT), {"error": error(FATAL, T - 5)}, {}, "end", "/login"),
    "three limits sat out": (job(due=T + 99, **AFTER_LIMIT), {"jobs": SAT_OUT}, {}, "hold", "3 limits"),
    "three limits, released": (job(by="human", **AFTER_LIMIT), {"jobs": SAT_OUT}, {}, "go", ""),
    "a process that always dies": (job(cause="lost"), {"jobs": LOST}, {}, "hold", "13 times"),
    "late": (job(due=T - 13 * 3600), {}, {}, "hold", "13h late, as the machine slept"),
    "late behind a long turn": (job(due=T - 13 * 3600), {"status": "busy"}, {}, "wait", "running turn"),
    "late after a reserve": (job(due=T - 99 * 3600, waited=T - 5), {}, {}, "go", ""),
    "never read": (
        job(due=T - 13 * 3600, wait={"on": "reading", "until": None}, reason="no reading"),
        {},
        {},
        "hold",
        "late, as no reading",
    ),
    "another branch": (job(), {}, {"branch": "other"}, "hold", "branch main to other"),
    "its own new branch": (job(), {"branch": "other"}, {"branch": "other"}, "go", ""),
    "lost, with no hook": (job(cause="lost"), {"status": None, "notes": {"started": None}}, {}, "hold", "no hook saw"),
    "held": (changes.hold(job(), "why"), {}, {}, "hold", "held: why"),
    "its hold has lifted": (changes.hold(job(), "why", lifts=True), {}, {}, "go", ""),
    "the reserve": (job(), {}, {"obstacle": RESERVE}, "wait", "95%"),
    "a cycle and the reserve": (job("cycle"), DRIVEN, {"obstacle": RESERVE}, "wait", "95%"),
    "no reading": (job(), {}, {"obstacle": {"kind": "reading", "reason": "529"}}, "wait", "cannot be read: 529"),
    "a sweep with no login": (job(), {}, {"obstacle": NO_LOGIN}, "wait", "cannot be read: no login"),
    "the same, dead": (job(), {"status": None}, {"obstacle": NO_LOGIN}, "hold", "no login"),
    "a step with no login": (job(), {"status": None}, {"obstacle": NO_LOGIN, "sweep": False}, "wait", "for a sweep"),
    "no pane": (job(), {}, {"obstacle": {"kind": "unfit", "reason": "no pane"}}, "hold", "no pane"),
    "it does not start": (job(), {}, {"obstacle": {"kind": "hopeless", "reason": "trust"}}, "end", "trust"),
    "another's trial": (job(**AFTER_LIMIT), {}, {"running": [TRIAL]}, "wait", "other to get an answer"),
    "a trial was answered": (job(**AFTER_LIMIT), {}, {"running": [TRIAL]} | paced(answered=T - 9), "go", ""),
    "a prompt needs no trial": (job("prompt"), {}, {"running": [TRIAL]}, "go", ""),
    "another's setback": (job(), {}, paced(setback=SETBACK), "wait", "as other found"),
    "another model's setback": (job(), {}, paced(setback=SETBACK | {"model": "opus"}), "go", ""),
    "released after a setback": (job(due=T), {}, paced(setback=SETBACK), "go", ""),
    "just after another start": (job(), {}, paced(started=T - 1), "wait", "its turn to start"),
    "a live cycle is not spaced": (job("cycle"), DRIVEN, paced(started=T - 1), "go", ""),
    "a start before the clock went back": (job(), {}, paced(started=T + 999), "go", ""),
}


@pytest.mark.parametrize("name", PENDING)
def test_a_pending_job(name):
    one, known, situation, step, words = PENDING[name]
    decision = decide(one, known, situation)
    assert decision["step"] == step
    assert words in decision["job"]["reason"]
    assert (step == "hold") == line.record(decision["job"])["held"] or step == "go"
    if step in ("wait", "hold"):
        assert (decision["job"]["attempts"], decision["job"]["tries"]) == (0, one["tries"]), "waiting uses no try"
        assert decision["job"]["reason"].startswith("held") == (step == "hold")


# name: the job, the facts, its receipt, and then its status, its text and words of the reason
RUNNING = {
    "on its way": (sent("prompt"), {}, None, "running", "Write it", ""),
    "never arrived": (sent("prompt", at=T - 20), {}, None, "pending", "Write it", "did not arrive"),
    "died before it arrived": (sent("prompt"), {"status": None}, None, "pending", "Write it", "did not arrive"),
    "being answered": (sent("prompt"), OPEN | {"status": "busy"}, ARRIVED, "running", "Write it", ""),
    "a receipt newer than the facts": (sent("prompt"), {}, ARRIVED, "running", "Write it", ""),
    "answered": (sent("prompt"), {"replied": T - 2}, REPLY, "finished", "Write it", "answered"),
    "answered after the clock went back": (sent("prompt"), {"status": None}, REPLY, "finished", "Write it", "answered"),
    "blocked": (sent("prompt"), {}, ARRIVED | {"how": "blocked"}, "pending", "Write it", "held: a hook blocked"),
    "limited": (sent("prompt"), {"error": error(LIMIT, T - 3, T + 99)}, FAILURE, "pending", None, "limit to reset"),
    "overloaded": (sent("cycle"), {"error": error(OUTAGE, T - 3)}, FAILURE, "pending", None, "recover"),
    "fatal": (sent(), {"error": error(FATAL, T - 3)}, FAILURE, "failed", None, "/login"),
    "died after it arrived": (sent("prompt"), OPEN | {"status": None}, ARRIVED, "pending", None, "before any reply"),
    "reopened since": (sent("prompt"), OPEN | {"status": holder("idle", T - 1)}, ARRIVED, "pending", None, "ended"),
    "stopped": (sent("prompt"), OPEN, ARRIVED, "cancelled", "Write it", "stopped before any reply"),
    "woken in vain": (sent(woken=True), OPEN, ARRIVED, "failed", None, "no more wake-ups"),
}


@pytest.mark.parametrize("name", RUNNING)
def test_a_running_job(name):
    one, known, receipt, status, text, words = RUNNING[name]
    after = decide(one, known, {"receipt": receipt})["job"]
    assert (after["status"], after["text"]) == (status, text)
    assert words in after["reason"]


def test_a_cycle_waits_while_the_setting_is_off():
    decision = decide(job("cycle"), DRIVEN, settings={"drive.enabled": False})
    assert (decision["step"], decision["job"]["reason"]) == ("wait", "the setting drive.enabled is off")


@pytest.mark.parametrize(
    ("kinds", "status", "words"),
    [
        (["usage"] * 11, "pending", "limit"),
        (["usage"] * 12, "failed", "after 12 attempts"),
        (["usage"] * 5 + ["transient"] * 2, "pending", "recover"),
        (["usage"] * 5 + ["transient"] * 3, "failed", "after 3 attempts"),
        (["transient"] * 2 + ["usage"] * 11, "pending", "limit"),
        (["fatal"], "failed", "fatal"),
    ],
)
def test_limits_and_outages_count_their_tries_apart(kinds, status, words):
    one = job()
    for kind in kinds:
        assert one["status"] == "pending"
        one = changes.after_failure(one, failure(kind), SETTINGS, T)
    assert one["status"] == status
    assert words in one["reason"]


@pytest.mark.parametrize(
    ("failed", "again", "wait"),
    [
        (failure("transient"), False, 300),
        (failure("usage", resets_at=T + 900), False, 1020),
        (failure("usage"), False, 5 * 3600),
        (failure("usage"), True, 1800),
        (failure("usage", resets_at=T - 10), True, 121),
        (failure("usage", resets_at=T - 900), True, 1800),
    ],
)
def test_when_to_go_on(failed, again, wait):
    assert changes.due_after(failed, SETTINGS, again) == T + wait


def test_a_prompt_that_fails_is_not_cancelled_by_what_the_person_did_before_it():
    situation = {"receipt": FAILURE, "person": sign("typed", T - 20)}
    assert decide(sent("prompt"), {"error": error(OUTAGE, T - 3)}, situation)["job"]["status"] == "pending"


def test_a_delayed_prompt_keeps_its_place_in_line():
    first, second = job("prompt", asked=T, due=T + 999), job("prompt", number=2, asked=T + 1, due=T + 1)
    assert line.in_line([second, first]) == [first, second]


HELD, LATER = changes.hold(job("prompt"), "why"), job("prompt", due=T + 99)


@pytest.mark.parametrize(
    ("waiting", "due", "meant"),
    [
        ([HELD, LATER], T, [HELD]),
        ([job(), LATER], T + 5, [job()]),
        ([job("cycle")], T, [job("cycle")]),
        ([job("prompt")], T, [job("prompt")]),
        ([job("prompt")], T + 5, []),
        ([LATER], T, []),
    ],
)
def test_what_a_time_without_a_prompt_moves(waiting, due, meant):
    assert line.meant_by_time(waiting, due, T) == meant


@pytest.mark.parametrize(
    ("one", "look"),
    [
        (job(due=T + 99), T + 99),
        (job(), T - 1),
        (job("prompt", created=T, due=T), T + pace.GATHER),
        (job(wait={"on": "reserve", "until": T + 900}), T + 900),
        (job(wait={"on": "session", "until": None}), None),
        (job(wait={"on": "sweep", "until": None}), T - 1),
        (job(wait={"on": "trial", "until": None}), T),
        (changes.hold(job(), "why", lifts=True), None),
        (sent(), T),
        (sent(at=T - 61), None),
        (job(status="finished"), None),
    ],
)
def test_when_the_sleeper_looks_again(one, look):
    assert pace.next_look(one, T) == look


@pytest.mark.parametrize(
    ("now", "why"),
    [((9000, 50, 8000), "was off"), ((9000, 400, 0), "slept"), ((9000, 8100, 0), "did not run")],
)
def test_why_a_job_is_late(now, why):
    last = {"at": 1000, "awake": 100, "boot": 0}
    assert why in pace.late_because(last, dict(zip(last, now, strict=True)))
