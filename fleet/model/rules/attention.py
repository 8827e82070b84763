"""What needs the person: for the report, for notifications, and for whoever waits on a session."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import busy, goals, line, runs, state
from fleet.system import times

if TYPE_CHECKING:
    from collections.abc import Collection

    from fleet.model.facts import Facts
    from fleet.model.goal import GoalRecord
    from fleet.model.presence import Sign
    from fleet.model.session import Session, State
    from fleet.model.settings import Settings

JOB_DELAY = 3  # seconds that a hook's step may take to queue a resume after a failure


def stuck_job(facts: Facts, person: Sign | None) -> str | None:
    seen = person["at"] if person else 0
    for job in reversed(facts["jobs"]):
        if job["hold"]:
            return f"its {job['kind']} is {job['reason']}"
        if job["wait"] and job["wait"]["on"] in ("reading", "setting"):
            return f"its {job['kind']} waits, as {job['reason']}"
        if job["status"] == "failed" and (job["closed"] or 0) > seen:
            return f"its {job['kind']} failed: {job['reason']}"
    return None


def stuck_goal(facts: Facts, settings: Settings) -> str | None:
    session = facts["session"]
    goal = session["goal"]
    if not goal or not goal["drive"] or session["turn"] is None:
        return None
    if goal["verdict"] == "done" and goals.is_settled(goal):
        return None
    if goal["unjudged"]:
        return f"its turn has no verdict: {goal['unjudged']}"
    if goals.between_cycles(facts, settings):
        return None if session["process"] else "its goal is not met, and no sweep has taken it up since it ended"
    return f"its goal is not met, and {goals.why_not_driven(goal, settings) or 'no job will move it on'}"


def is_in_trouble(session: Session, settings: Settings) -> bool:
    """Whether its state calls for the person. A rejection that goes back to the agent does not."""
    retries = session["state"] == "drift" and goals.will_retry(session["goal"], settings)
    return session["state"] in state.NEED_A_PERSON and not retries


def dropped(facts: Facts, person: Sign | None, settings: Settings) -> str | None:
    """Why work that fleet took on will not get done without the person."""
    session, run = facts["session"], runs.unattended(facts)
    if why := stuck_job(facts, person):
        return why
    if busy.is_busy(session) or line.in_line(facts["jobs"]):
        return None
    if session["goal"] and session["goal"]["halted"]:
        return f"its goal is halted: {session['goal']['halted']}"
    if run and session["turn"] != "ended":
        return f"its unattended turn did not finish: {run['why'] or 'no sweep has taken it up yet'}"
    return stuck_goal(facts, settings)


def stays_hidden(facts: Facts, settings: Settings, now: float) -> bool:
    """A hidden session comes back when it needs a person."""
    hidden, session = facts["notes"]["hidden"], facts["session"]
    if hidden is None or (session["job"] and session["job"]["held"]):
        return False
    found = state.of(session, settings, now)
    if found["state"] not in state.NEED_A_PERSON:
        return True
    news = found["since"] is not None and times.epoch(found["since"]) >= int(hidden)
    return not (session["process"] or news)


def has_reached(session: Session, states: Collection[State]) -> bool:
    """A turn can be judged before anyone sees its session idle, so a judged session counts as idle too."""
    goal = session["goal"]
    judged = session["state"] in (*state.JUDGED, "halted") and goal is not None and goal["current"]
    return session["state"] in states or (judged and "idle" in states)


def goes_on(goal: GoalRecord) -> bool:
    return goal["due"] or (goal["current"] and not goals.is_settled(goal))


def awaits_sweep(session: Session, settings: Settings) -> bool:
    """Whether it has lost its process in work that fleet took on, which the next sweep will resume."""
    job, goal = session["job"], session["goal"]
    driven = goal is not None and goals.why_not_driven(goal, settings) is None
    if session["state"] != "gone" or session["ended"] != "lost" or (job and job["status"] != "finished"):
        return False
    if session["turn"] == "open":
        return settings["resume.auto"] and (driven or session["unattended"])
    return driven and session["turn"] == "ended" and bool(goal and not goal["unjudged"] and goes_on(goal))


def needs_help(session: Session, settings: Settings, now: float) -> bool:
    """Whether nothing will change its state without a person. An idle one may get a prompt at any time."""
    job, failure, process = session["job"], session["failure"], session["process"]
    if session.get("demo"):
        return True
    if session["state"] == "gate":
        return not session["unattended"]
    if job and job["status"] in line.ACTIVE and not busy.is_working(session):
        return job["held"]
    if failure and failure["at"] and now - times.epoch(failure["at"]) < JOB_DELAY:
        return False
    if not process:
        return not awaits_sweep(session, settings)
    if process["status"] == "suspended":
        return True
    if session["state"] == "drift" and goals.will_retry(session["goal"], settings):
        return bool(job and job["kind"] == "cycle" and job["status"] in ("failed", "cancelled"))
    return session["state"] in ("error", "halted", *state.JUDGED)
