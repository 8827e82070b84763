"""When an unattended run begins and ends, and what has to end with it."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import busy, goals, line, state
from fleet.system import times
from fleet.system.secrets import excerpt

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.job import Job
    from fleet.model.run import Cutoff, Run
    from fleet.model.session import Session
    from fleet.model.settings import Settings

NIGHT = 12 * 3600
GRACE = 2  # seconds that a run's prompt may take to show
HOOK_GRACE = 10  # seconds past `resume.gate_wait`, after which the hook that would have denied has failed


def unattended(facts: Facts) -> Run | None:
    run = facts["notes"]["run"]
    return run if run and not run["back"] else None


def owns_process(run: Run, session: Session) -> bool:
    own, process = run["own"], session["process"]
    return bool(own and process and (own["pid"], own["start"]) == (process["pid"], process.get("start")))


def cutoff(facts: Facts, settings: Settings, now: float) -> Cutoff | None:
    """What fleet has to end in an unattended session."""
    run, session = unattended(facts), facts["session"]
    process, gate = session["process"], session["gate"]
    if not run or not process:
        return None
    own, age = owns_process(run, session), now - run["latest"]
    if own and age > settings["resume.reap_after"]:
        return {"deed": "close", "why": f"its process was still there {times.span(age)} after fleet's last prompt"}
    found = state.of(session, settings, now)
    quiet = now - times.epoch(found["since"]) if found["since"] else 0
    if found["state"] == "stalled" and process["status"] == "busy" and quiet >= settings["resume.churn_after"]:
        return {"deed": "stop", "why": f"it showed no progress for {times.span(quiet)}"}
    if gate and gate["kind"] != "dialog" and not gate["hook"] and quiet > settings["resume.gate_wait"] + HOOK_GRACE:
        return {"deed": "stop", "why": f"nobody answered its request: {excerpt(gate['summary'])}"}
    # A background shell is work that closing would end.
    if own and run["finished"] and process["status"] == "idle" and not line.in_line(facts["jobs"]):
        goes_on = goals.between_cycles(facts, settings)
        return None if goes_on else {"deed": "close", "why": "its work is finished"}
    return None


def can_be_paused(facts: Facts) -> bool:
    """Whether unattended work runs that the reserve would stop. A turn in its last hooks has none left."""
    session = facts["session"]
    running = busy.status_of(session["process"]) == "busy" and not session["gate"]
    return running and facts["unfinished"] and unattended(facts) is not None


def goal_ending(facts: Facts) -> str | None:
    goal = facts["session"]["goal"]
    if not goal or not goal["drive"]:
        return None
    if goals.is_settled(goal):
        return f"its verdict is {goal['verdict']}"
    return f"its goal is halted: {goal['halted']}" if goal["halted"] else None


def ending(facts: Facts, settings: Settings, now: float) -> str | None:
    """Why a run's work is over, if it is. Any job that it calls for has been queued."""
    run, session = unattended(facts), facts["session"]
    if not run or run["finished"] or busy.is_busy(session) or goals.between_cycles(facts, settings):
        return None
    if abs(now - run["latest"]) < GRACE and facts["transcript"]["active"] < run["latest"]:
        return None
    job = line.next_or_last(facts["jobs"])
    if job and job["status"] in line.ACTIVE:
        return job["reason"] if job["hold"] else None
    if job and job["status"] == "failed" and (job["closed"] or 0) >= run["latest"]:
        return job["reason"]
    if failure := session["failure"]:
        return failure["message"]
    if session["turn"] != "ended":
        return "its turn was stopped" if session["process"] else "its process ended in the middle of a turn"
    return goal_ending(facts) or "its turn is over"


def due_tonight(job: Job, now: float) -> bool:
    return not job["hold"] and max(job["due"], job["waited"]) < now + NIGHT


def at_work(facts: Facts) -> bool:
    """Whether unattended work runs, or is between two steps. One that waits for a job leaves it to that job."""
    run, session = unattended(facts), facts["session"]
    if not run:
        return False
    if busy.is_working(session):
        return True
    return not run["finished"] and not any(job["status"] == "pending" for job in facts["jobs"])
