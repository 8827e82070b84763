"""What is worth a notification. Each piece has a key, and is told once."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import goals, state
from fleet.system import times

if TYPE_CHECKING:
    from fleet.model.event import News
    from fleet.model.facts import Facts
    from fleet.model.gate import Gate
    from fleet.model.run import Run
    from fleet.model.settings import Settings

GATE_PATIENCE = 60  # seconds


def overdue_gates(facts: Facts, settings: Settings, now: float) -> list[Gate]:
    """The requests that have waited long enough. After the first, only one with a hook is known to wait at all."""
    session, found = facts["session"], state.of(facts["session"], settings, now)

    def is_overdue(gate: Gate) -> bool:
        since = gate["since"] or found["since"]
        told_by_hook = session["unattended"] and gate["hook"]
        return bool(
            since and now - times.epoch(since) >= GATE_PATIENCE and gate["kind"] != "dialog" and not told_by_hook
        )

    waiting = [gate for gate in facts["gates"] if gate["hook"]] or facts["gates"][:1]
    return list(filter(is_overdue, waiting)) if found["state"] == "gate" else []


def of_state(facts: Facts, installed: float, settings: Settings, now: float) -> News | None:
    session, found = facts["session"], state.of(facts["session"], settings, now)
    failure, goal = session["failure"], session["goal"]
    since = times.epoch(found["since"]) if found["since"] else now
    if found["state"] == "error" and failure:
        if failure["kind"] == "fatal" and since >= max(int(installed), now - times.DAY):
            return {"kind": "error", "key": str(failure["at"]), "detail": found["reason"]}
    elif (found["state"] == "done" or found["state"] == "drift" or found["state"] == "blocked") and goal:
        if goal["task"]:  # whose own news says as much
            return None
        accepted = any(finding["about"] == "you" for finding in goal["findings"] or [])
        if not accepted and not goals.will_retry(goal, settings):
            return {"kind": found["state"], "key": f"{goal['judged_at']}:{goal['cycles']}", "detail": found["reason"]}
    elif found["state"] == "stalled":
        return {"kind": "stalled", "key": str(found["since"]), "detail": found["reason"]}
    return None


def of_halt(facts: Facts) -> News | None:
    """As a state, a drift or a limit would hide it."""
    goal, shown = facts["notes"]["goal"], facts["session"]["goal"]
    if goal and shown and shown["halted"] and not shown["task"]:
        return {"kind": "halted", "key": str(goal["revision"]), "detail": f"Its goal is halted: {shown['halted']}."}
    return None


def of_run(facts: Facts) -> News | None:
    """The end of a run, unless the news of its job or its driven goal says as much."""
    run, job, goal = facts["notes"]["run"], facts["session"]["job"], facts["session"]["goal"]
    if not run or run["back"] or not run["finished"] or (goal and goal["task"]):
        return None
    if job and (job["held"] or job["status"] == "failed"):
        return None
    by_verdict = (run["why"] or "").startswith("its verdict is")
    if goal and goal["drive"] and (goal["halted"] or by_verdict or goals.is_settled(goal)):
        return None
    return of_ending(run, run["why"])


def of_ending(run: Run, why: str | None) -> News:
    return {"kind": "finished", "key": str(run["latest"]), "detail": f"Its unattended run ended: {why}."}
