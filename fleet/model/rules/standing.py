"""What a task's session says of it: whether it runs, is done, has failed or needs the person."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model import hints
from fleet.model.rules import attention, busy, goals, line, verdicts

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.goal import Verdict
    from fleet.model.presence import Sign
    from fleet.model.settings import Settings
    from fleet.model.task import Standing, TaskStatus

AT_WORK = "its session is at work"


def standing(status: TaskStatus, reason: str, hint: str | None = None, deliver: bool = False) -> Standing:
    return {"status": status, "reason": reason, "hint": hint, "deliver": deliver}


def changed_tests(verdict: Verdict) -> str | None:
    """What it changed, if it claims to be done and is blocked for its changes to tests alone."""
    against = [one for one in verdict["findings"] if one["verdict"] != "done" and one["about"] != "judge"]
    if verdict["verdict"] != "blocked" or [one["about"] for one in against] != ["original tests"]:
        return None
    return against[0]["detail"] if verdict["reason"].startswith(verdicts.CLAIMED) else None


def after_verdict(verdict: Verdict) -> Standing:
    """Of one that no cycle follows."""
    if verdict["verdict"] == "done":
        return standing("done", verdict["reason"], deliver=True)
    if tests := changed_tests(verdict):
        return standing("blocked", tests, hints.LAND, deliver=True)
    if verdict["verdict"] == "blocked":
        return standing("blocked", verdict["reason"], f"{hints.RETRY} -m ANSWER")
    return standing("failed", verdict["reason"], hints.RETRY)


def of(facts: Facts, person: Sign | None, wants_job: bool, settings: Settings) -> Standing:
    """`wants_job` says that the session calls for a resume or a cycle, which the dispatcher has yet to queue."""
    session, goal = facts["session"], facts["notes"]["goal"]
    shown = session["goal"]
    if not goal or not shown or not shown["task"]:
        return standing("failed", "its goal was cleared or replaced", hints.DROP)
    waiting = line.in_line(facts["jobs"])
    at_dialog = session["gate"] is not None and session["gate"]["kind"] == "dialog" and not busy.at_limit_menu(session)
    if at_dialog and (waiting or session["unattended"]):
        return standing(
            "blocked", "it stands at a dialog that only you can answer", f"fleet-attach {session['id'][:8]}"
        )
    if busy.is_busy(session):
        return standing("running", AT_WORK)
    if waiting and waiting[0]["hold"]:
        job = waiting[0]
        return standing(
            "blocked", f"its {job['kind']} is {job['reason']}", f"fleet-schedule {job['session'][:8]} --at now"
        )
    if waiting or wants_job:
        return standing("running", AT_WORK)
    is_final = goals.is_settled(shown) or (shown["current"] and shown["verdict"] == "rejected" and not goal["drive"])
    if goal["verdict"] and is_final:
        return after_verdict(goal["verdict"])
    if shown["due"] and not goal["halted"]:
        unjudged = goals.unjudged_turn(facts)
        if not unjudged or goals.has_tries_left(unjudged, settings):
            return standing("running", AT_WORK)
        return standing(
            "blocked", f"its turn has no verdict: {unjudged['reason']}", f"fleet-oracle --again {session['id'][:8]}"
        )
    if shown["halted"]:
        return standing("failed", f"{shown['halted']}. {shown['reason'] or ''}".strip(), hints.RETRY)
    if not goal["drive"]:
        return standing("blocked", f"its driving ended, as {goal['taken_over']}", hints.RETRY)
    if failure := session["failure"]:
        return standing("failed", attention.stuck_job(facts, person) or failure["message"], hints.RETRY)
    return standing("failed", attention.dropped(facts, person, settings) or "no job will move it on", hints.RETRY)
