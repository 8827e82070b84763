"""Which sessions call for a resume that nobody asked for."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import busy, changes, goals, line

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.failure import Failure
    from fleet.model.job import Job
    from fleet.model.quota import Reserve
    from fleet.model.settings import Settings


def taken_on(facts: Facts, settings: Settings) -> bool:
    """Whether fleet answers for the session's newest turn."""
    run, goal = facts["notes"]["run"], facts["session"]["goal"]
    if run and not run["back"]:
        # A hook of the person's can have a turn go on after its run has finished.
        return not run["finished"] or run["finished"] < facts["transcript"]["active"]
    return bool(goal and goal["drive"] and goals.has_consent(goal, settings) and not goal["halted"])


def dealt_with(failure: Failure, facts: Facts, prompted: float) -> bool:
    """`prompted` is when the person last sent a prompt."""
    last_step = max(facts["transcript"]["replied"], prompted)
    for job in facts["jobs"]:
        if job["closed"] is None:
            continue
        if (job["cut_at"] or 0) >= failure["at"]:
            return True
        # A resume that was cancelled or given up stays so until the session gets further.
        if job["status"] != "finished" and line.continues(job) and last_step < job["closed"] - 1:
            return True
    return False


def for_failure(facts: Facts, prompted: float, installed: float, settings: Settings) -> Job | None:
    failure = facts["failure"]
    if not failure or failure["kind"] == "fatal" or failure["scripted"] or failure["at"] < installed:
        return None
    if dealt_with(failure, facts, prompted):
        return None
    due = changes.due_after(failure, settings, again=False)
    job = changes.new(facts["session"]["id"], "resume", due, failure["at"], changes.awaited_after(failure))
    return {**job, "cause": failure["kind"], "cut_at": failure["at"], "branch": facts["session"]["branch"]}


def for_loss(facts: Facts, settings: Settings) -> Job | None:
    session, cut_at = facts["session"], facts["transcript"]["active"]
    if not busy.was_cut_off(facts) or not taken_on(facts, settings) or session["ended"] == "exit":
        return None
    judged = session["goal"] and session["goal"]["current"]
    if judged or any((job["cut_at"] or 0) >= cut_at for job in facts["jobs"]):
        return None
    job = changes.new(session["id"], "resume", cut_at, cut_at, "its process was lost in the middle of a turn")
    return {**job, "cause": "lost", "cut_at": cut_at, "branch": session["branch"]}


def wanted(facts: Facts, prompted: float, installed: float | None, settings: Settings) -> Job | None:
    """The one resume that a limit, a transient error or a lost process calls for, if it has none yet."""
    if not installed or not settings["resume.auto"] or line.will_continue(facts["jobs"]):
        return None
    if facts["failure"]:
        return for_failure(facts, prompted, installed, settings)
    return for_loss(facts, settings)


def for_pause(facts: Facts, reserve: Reserve, settings: Settings, now: float) -> Job:
    due = reserve["until"] + settings["resume.buffer"]
    job = changes.new(facts["session"]["id"], "resume", due, now, f"paused, as {reserve['reason']}")
    return {**job, "cause": "reserve", "branch": facts["session"]["branch"]}


def auto_continue_armed(facts: Facts) -> bool:
    """Whether the transcript says that this process will continue by itself."""
    notice, holder, failure = facts["transcript"]["auto_continue"], facts["holder"], facts["failure"]
    if not (notice and holder and failure):
        return False
    return notice["event"] == "armed" and notice["at"] >= max(holder["started"], failure["at"])
