"""Judge a session's newest finished turn, once."""

import os
import time
import zlib

from fleet.actions import launches, notify
from fleet.agents.claude import launch
from fleet.agents.claude.oneshot import Limited
from fleet.agents.claude.payers import NoLogin
from fleet.goals import bind, examine
from fleet.model.event import News
from fleet.model.facts import Facts
from fleet.model.goal import Goal, Unjudged, Verdict
from fleet.model.rules import busy
from fleet.model.rules import goals as rules
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.store import database, events, goals
from fleet.system import errors, locks
from fleet.system.errors import FleetError

LONGEST_WAIT = 3600  # for another oracle in the same directory


def record_failure(facts: Facts, turn: float, error: Exception, settings: Settings) -> None:
    """A process that lacks the login uses no try."""
    session, before = facts["session"], rules.unjudged_turn(facts)
    tries = before["tries"] if before else 0
    unjudged: Unjudged = {"turn": turn, "at": time.time(), "reason": str(error), "cause": "fault", "tries": tries + 1}
    if isinstance(error, NoLogin):
        unjudged = {**unjudged, "cause": "login", "tries": tries}
    elif isinstance(error, Limited):
        unjudged["cause"] = "limit"
    goals.update(session["id"], lambda goal: {**goal, "unjudged": unjudged})
    if not (before and before["cause"] == unjudged["cause"] == "login"):
        events.log(session["id"], "auto", "oracle", f"unjudged: {error}", ok=False)
    errors.complain(f"{session['name'] or session['id'][:8]} is unjudged: {error}")
    if unjudged["cause"] == "login" or not rules.has_tries_left(unjudged, settings):
        news: News = {"kind": "unjudged", "key": str(turn), "detail": f"Its turn stays unjudged: {error}."}
        notify.once(settings, session["id"], session["name"], news)


def record_verdict(facts: Facts, judged: Goal, verdict: Verdict, settings: Settings) -> None:
    """Unless the goal has changed meanwhile, or the checks may have seen the next turn's work."""
    session = facts["session"]
    after = scan.facts_of(settings, session["id"])
    if not after or busy.finished_turn(after) != verdict["turn"]:
        return
    with database.Transaction():
        goal = goals.get(session["id"])
        if goal and goal["revision"] == judged["revision"]:
            spent = rules.spent(goal, session["output_tokens"])
            goals.put(session["id"], rules.after_verdict(goal, verdict, spent, settings))
            events.log(session["id"], "auto", "oracle", f"{verdict['verdict']}: {verdict['reason']}")


def judge_turn(facts: Facts, settings: Settings, login_needed: bool) -> None:
    session, goal, turn = facts["session"]["id"], facts["notes"]["goal"], busy.finished_turn(facts)
    assert goal and turn, "the turn is due for a verdict"
    by_checks = dict(goal["by_checks"])
    try:
        if (here := bind.followed(goal, facts["session"]["cwd"] or goal["cwd"])) != goal:
            goals.update(session, lambda now: here if now == facts["notes"]["goal"] else now)
            goal = here
        record_verdict(facts, goal, examine.verdict(facts, goal, turn, by_checks, settings), settings)
    except (FleetError, OSError) as error:
        if login_needed or not isinstance(error, NoLogin):
            record_failure(facts, turn, error, settings)
    if by_checks != goal["by_checks"]:
        goals.update(session, lambda now: {**now, "by_checks": by_checks} if now["tree"] == goal["tree"] else now)


def with_callers_launch(facts: Facts) -> Facts:
    session = facts["session"]
    started = facts["notes"]["launch"] or launch.as_the_caller(session["account"], session["cwd"] or "/")
    return {**facts, "notes": {**facts["notes"], "launch": started}}


def judge(session: str, settings: Settings, login_needed: bool = True, by_person: bool = False) -> Facts | None:
    """The facts, after the newest turn has been judged if that was due. A judging that is under way is waited for.

    Unless `login_needed`, a process that lacks the login leaves the turn to a sweep, without a word.
    Only `by_person` is a session with no known launch judged, at the cost of the caller's own login.
    """
    facts = scan.facts_of(settings, session)
    if facts and (goal := facts["notes"]["goal"]) and rules.due_for_verdict(facts, settings, time.time()):
        # By directory: the checks of two sessions that share one would trip over each other.
        with locks.held(f"oracle-{zlib.crc32(os.fsencode(goal['cwd'])):08x}", LONGEST_WAIT):
            facts = scan.facts_of(settings, session)
            if facts and rules.due_for_verdict(facts, settings, time.time()):
                facts = launches.learn(facts, settings)
                judge_turn(with_callers_launch(facts) if by_person else facts, settings, login_needed)
                facts = scan.facts_of(settings, session)
    if facts:
        notify.about(settings, facts)
    return facts
