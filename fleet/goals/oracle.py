"""Judge a session's newest finished turn: once, or as the person asks."""

import time
from contextlib import AbstractContextManager, suppress

from fleet.actions import launches, notify
from fleet.agents.claude import launch
from fleet.agents.claude.oneshot import Limited
from fleet.agents.claude.payers import NoLogin
from fleet.goals import baseline, lapse
from fleet.goals.checks import Unwanted
from fleet.goals.examine import Crowded, Examination
from fleet.goals.workspace import Workspace
from fleet.model.event import News
from fleet.model.facts import Facts
from fleet.model.goal import Goal, Unjudged, Verdict
from fleet.model.rules import busy, verdicts
from fleet.model.rules import goals as rules
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.store import database, events, goals
from fleet.system import errors, locks, times
from fleet.system.errors import FleetError
from fleet.system.folders import Denied

LONGEST_WAIT = times.DAY  # for another oracle, which may itself wait for the checks of many sessions


def turn_to_judge(session: str) -> AbstractContextManager[None]:
    return locks.held(f"oracle-{session}", LONGEST_WAIT)


def run_baseline(session: str, settings: Settings) -> None:
    """The step that follows a binding."""
    with turn_to_judge(session), suppress(Unwanted):
        goal, facts = goals.get(session), scan.facts_of(settings, session)
        name = facts["session"]["name"] if facts else None
        if goal and baseline.is_due(goal):
            try:
                baseline.run(Workspace(session, goal, settings), name)
            except (FleetError, OSError) as error:
                if goals.get(session):
                    events.log(session, "auto", "oracle", f"the checks did not run at the start: {error}", ok=False)


def record_failure(facts: Facts, turn: float, error: Exception, settings: Settings) -> None:
    """A process that lacks the login uses no try, and neither does a wait for another session."""
    session, before = facts["session"], rules.unjudged_turn(facts)
    tries = before["tries"] if before else 0
    reason = f"{error}; {error.hint}" if isinstance(error, Denied) else str(error)
    unjudged: Unjudged = {"turn": turn, "at": time.time(), "reason": reason, "cause": "fault", "tries": tries + 1}
    if isinstance(error, NoLogin):
        unjudged = {**unjudged, "cause": "login", "tries": tries}
    elif isinstance(error, Crowded):
        unjudged = {**unjudged, "cause": "neighbour", "tries": tries}
    elif isinstance(error, Limited):
        unjudged["cause"] = "limit"
    goals.update(session["id"], lambda goal: {**goal, "unjudged": unjudged})
    if not (before and before["cause"] == unjudged["cause"] in rules.USE_NO_TRY):
        events.log(session["id"], "auto", "oracle", f"unjudged: {reason}", ok=False)
    errors.complain(f"{session['name'] or session['id'][:8]} is unjudged: {reason}")
    if unjudged["cause"] == "login" or not rules.has_tries_left(unjudged, settings):
        news: News = {"kind": "unjudged", "key": str(turn), "detail": f"Its turn stays unjudged: {reason}."}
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


def examine(facts: Facts, goal: Goal, turn: float, settings: Settings) -> None:
    session = facts["session"]
    workspace = Workspace(session["id"], goal, settings, session["cwd"])
    examination = Examination(facts, workspace)
    if baseline.is_due(goal):  # its step was killed, or has yet to start. A verdict can do without it
        with suppress(FleetError, OSError):
            baseline.run(workspace, session["name"])

    def note_output(now: Goal) -> Goal:
        if now["since"] != goal["since"]:
            return now
        return {**now, "by_checks": workspace.output.made, "rewritten": sorted(workspace.output.rewritten)}

    try:
        verdict = examination.verdict(turn)
    finally:
        goals.update(session["id"], note_output)
    record_verdict(facts, goal, verdict, settings)


def judge_turn(facts: Facts, settings: Settings, login_needed: bool) -> None:
    goal, turn = facts["notes"]["goal"], busy.finished_turn(facts)
    assert goal and turn, "the turn is due for a verdict"
    try:
        examine(facts, goal, turn, settings)
    except Unwanted:
        return
    except (FleetError, OSError) as error:
        if login_needed or not isinstance(error, NoLogin):
            record_failure(facts, turn, error, settings)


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
        baseline.wait(goal, settings)
        with turn_to_judge(session):
            facts = scan.facts_of(settings, session)
            if facts and rules.due_for_verdict(facts, settings, time.time()):
                facts = launches.learn(facts, settings)
                judge_turn(with_callers_launch(facts) if by_person else facts, settings, login_needed)
                facts = scan.facts_of(settings, session)
    elif facts:
        facts = lapse.review(facts, settings)
    if facts:
        notify.about(settings, facts)
    return facts


def at_rest_with_goal(session: str, settings: Settings) -> tuple[Facts, Goal]:
    facts = scan.facts_of(settings, session)
    goal = facts["notes"]["goal"] if facts else None
    if not facts or not goal:
        raise FleetError("it has no goal")
    if (busy.finished_turn(facts) or 0) <= goal["turn_before"]:
        raise FleetError("it has no finished turn since its goal was bound", f"fleet-wait {session[:8]} --until idle")
    return facts, goal


def judge_again(session: str, settings: Settings) -> Facts | None:
    """The present tree, whatever was said of it before."""
    with turn_to_judge(session):
        facts, _ = at_rest_with_goal(session, settings)
        facts = launches.learn(lapse.review(facts, settings), settings)
        judge_turn(with_callers_launch(facts), settings, login_needed=True)
    return scan.facts_of(settings, session)


def accept(session: str, settings: Settings) -> Facts | None:
    """Turn blocked into done, as the person's decision about the tree that was judged."""
    with turn_to_judge(session):
        facts, goal = at_rest_with_goal(session, settings)
        blocked = goal["verdict"]
        if not blocked or blocked["verdict"] != "blocked" or blocked["turn"] != busy.finished_turn(facts):
            raise FleetError("only a blocked turn can be accepted", f"fleet-show {session[:8]}")
        if lapse.has_changed(facts, goal, settings):
            raise FleetError("its files have changed since they were judged", f"fleet-oracle --again {session[:8]}")
        accepted: Verdict = {
            **blocked,
            "verdict": "done",
            "reason": f"You accepted it. It was blocked: {blocked['reason']}",
            "findings": [*blocked["findings"], verdicts.finding("you", "done", "you accepted it")],
            "rests_on": f"your decision, after {blocked['rests_on']}",
        }
        goals.update(session, lambda now: {**now, "verdict": accepted} if now["verdict"] == blocked else now)
        events.log(session, "human", "oracle", "done: you accepted it")
    return scan.facts_of(settings, session)
