"""The decisions about a goal: when to judge, the ceilings, and when to drive."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import busy, changes, line
from fleet.system import times

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.goal import Goal, GoalRecord, Unjudged, Verdict
    from fleet.model.job import Job
    from fleet.model.settings import Settings

TRIES = 3
USE_NO_TRY = ("login", "neighbour")


def unjudged_turn(facts: Facts) -> Unjudged | None:
    """Why the newest turn got no verdict, if that was tried."""
    goal = facts["notes"]["goal"]
    unjudged = goal["unjudged"] if goal else None
    return unjudged if unjudged and unjudged["turn"] == busy.finished_turn(facts) else None


def has_tries_left(unjudged: Unjudged, settings: Settings) -> bool:
    """A judge that is limited gets more, as a limit lasts hours."""
    more = settings["resume.max_attempts"] if unjudged["cause"] == "limit" else 0
    return unjudged["cause"] in USE_NO_TRY or unjudged["tries"] < TRIES + more


def awaits_verdict(goal: Goal, turn: float | None) -> bool:
    """Whether a turn has ended since the goal was bound, and has none."""
    judged = goal["verdict"] is not None and goal["verdict"]["turn"] == turn
    return turn is not None and turn > goal["turn_before"] and not judged


def due_for_verdict(facts: Facts, settings: Settings, now: float) -> bool:
    goal = facts["notes"]["goal"]
    if not goal or goal["halted"] or not awaits_verdict(goal, busy.finished_turn(facts)):
        return False
    unjudged = unjudged_turn(facts)
    if not unjudged or unjudged["tries"] < TRIES or unjudged["cause"] in USE_NO_TRY:
        return True
    return has_tries_left(unjudged, settings) and abs(now - unjudged["at"]) >= settings["resume.retry_after"]


def spent(goal: Goal, output_tokens: int) -> int:
    return max(0, output_tokens - goal["tokens"])


def ceiling(goal: Goal, spent: int) -> str | None:
    if spent >= goal["budget"]:
        return f"{spent:,} output tokens are spent, of a budget of {goal['budget']:,}"
    if goal["cycles"] >= goal["max_cycles"]:
        return f"{goal['cycles']} of {goal['max_cycles']} cycles are used"
    return None


def after_verdict(goal: Goal, verdict: Verdict, spent: int, settings: Settings) -> Goal:
    """The goal after one more judged turn. One that is judged again counts once."""
    again = goal["verdict"] is not None and goal["verdict"]["turn"] == verdict["turn"]
    goal = {**goal, "verdict": verdict, "unjudged": None, "cycles": goal["cycles"] + (not again)}
    if verdict["verdict"] in ("done", "blocked"):
        return {**goal, "streak": 0, "halted": None}
    if again:
        return goal
    in_vain = verdict["verdict"] == "rejected" or verdict["unchanged"]
    streak = goal["streak"] + 1 if in_vain else 0
    halted = ceiling(goal, spent)
    if not halted and streak >= settings["goal.no_improve"]:
        halted = f"{streak} turns in a row were rejected or changed nothing"
    return {**goal, "streak": streak, "halted": halted}


def record(goal: Goal, turn: float | None, output_tokens: int) -> GoalRecord:
    """`turn` is the session's newest, if that has ended."""
    verdict, unjudged = goal["verdict"], goal["unjudged"]
    used = spent(goal, output_tokens)
    settled = verdict is not None and verdict["verdict"] in ("done", "blocked")
    return {
        "goal": goal["goal"],
        "done_when": goal["done_when"],
        "rubric": goal["rubric"],
        "checks": goal["checks"],
        "protect": goal["protect"],
        "may_change": goal["may_change"],
        "hidden_tests": goal["hidden_tests"],
        "challenge": goal["challenge"],
        "retries": goal["retries"],
        "retried": goal["retried"],
        "budget": goal["budget"],
        "max_cycles": goal["max_cycles"],
        "cycles": goal["cycles"],
        "drive": goal["drive"],
        "taken_over": goal["taken_over"],
        "task": goal.get("task"),
        "spent": used,
        "verdict": verdict["verdict"] if verdict else None,
        "current": verdict is not None and verdict["turn"] == turn and not verdict["lapsed"],
        "lapsed": verdict is not None and verdict["turn"] == turn and verdict["lapsed"],
        "due": awaits_verdict(goal, turn),
        "driven": verdict is not None and verdict["turn"] == goal["driven"],
        "judged_at": times.iso(verdict["at"]) if verdict else None,
        "reason": verdict["reason"] if verdict else None,
        "tree": verdict["tree"] if verdict else None,
        "baseline": goal["baseline"],
        "results": verdict["results"] if verdict else None,
        "findings": verdict["findings"] if verdict else None,
        "warnings": verdict["warnings"] if verdict else None,
        "rests_on": verdict["rests_on"] if verdict else None,
        "unjudged": unjudged["reason"] if unjudged and unjudged["turn"] == turn else None,
        "halted": goal["halted"] or (None if settled else ceiling(goal, used)),
    }


def has_consent(goal: GoalRecord | None, settings: Settings) -> bool:
    """To driving. Queueing a task gives it for that task."""
    return settings["drive.enabled"] or bool(goal and goal["task"])


def why_not_driven(goal: GoalRecord, settings: Settings) -> str | None:
    """Driving needs both switches, and room under the ceilings."""
    off = []
    if not has_consent(goal, settings):
        off.append("the setting drive.enabled is off")
    if not goal["drive"]:
        off.append(f"its driving ended, as {goal['taken_over']}" if goal["taken_over"] else "its goal lacks --drive")
    if off:
        return ", and ".join(off)
    return f"it is halted: {goal['halted']}" if goal["halted"] else None


def calls_for_cycle(goal: GoalRecord) -> bool:
    """Of its newest verdict: progress, or a rejection that has a retry."""
    has_retry = goal["driven"] or goal["retried"] < goal["retries"]
    return goal["verdict"] == "progress" or (goal["verdict"] == "rejected" and has_retry)


def will_retry(goal: GoalRecord | None, settings: Settings) -> bool:
    """Whether a rejection goes back to the agent, and so is not for the person yet."""
    return bool(goal and goal["verdict"] == "rejected" and calls_for_cycle(goal) and not why_not_driven(goal, settings))


def is_settled(goal: GoalRecord) -> bool:
    """Whether the newest turn has a verdict that no cycle follows."""
    return (goal["current"] or goal["lapsed"]) and not calls_for_cycle(goal)


def why_no_cycle(facts: Facts, settings: Settings) -> str | None:
    """Why the newest turn calls for no further cycle."""
    session = facts["session"]
    goal = session["goal"]
    if not goal:
        return "it has no goal"
    if why := why_not_driven(goal, settings):
        return why
    if session["failure"]:
        return "its last turn failed, which is for the night shift"
    if is_settled(goal):
        return f"the verdict is {goal['verdict']}"
    if not goal["current"]:
        return "it waits at a gate, and fleet approves nothing" if session["gate"] else "its newest turn has no verdict"
    if goal["driven"]:
        return "this verdict has had its prompt"
    return None


def after_sending(goal: Goal, turn: float | None, sent: bool) -> Goal:
    """The goal after the cycle that follows a turn went out, or turned out not to have."""
    verdict = goal["verdict"]
    if not verdict or verdict["turn"] != turn or sent == (goal["driven"] == turn):
        return goal
    retries = (1 if sent else -1) if verdict["verdict"] == "rejected" else 0
    return {**goal, "driven": turn if sent else None, "retried": max(0, goal["retried"] + retries)}


def cycle_time(goal: Goal, verdict: Verdict) -> float:
    """Since when a cycle has been due. One that was asked for before this is about terms that have changed."""
    return max(verdict["turn"], goal["revision"])


def wanted_cycle(facts: Facts, settings: Settings) -> Job | None:
    """The job that a verdict calls for, less its text, if it has none yet."""
    goal = facts["notes"]["goal"]
    if not goal or not goal["verdict"] or why_no_cycle(facts, settings):
        return None
    verdict = goal["verdict"]
    due = cycle_time(goal, verdict)
    for job in facts["jobs"]:
        # One that was cancelled or has failed stays so, until the person amends the goal.
        if job["turn"] == verdict["turn"] and (job["status"] in line.ACTIVE or job["asked"] >= due):
            return None
    why = "follows a verdict of progress" if verdict["verdict"] == "progress" else "sends a rejection back"
    job = changes.new(facts["session"]["id"], "cycle", due, due, why)
    return {**job, "turn": verdict["turn"], "branch": facts["session"]["branch"]}


def between_cycles(facts: Facts, settings: Settings) -> bool:
    """Whether a driven goal's turn is over, and fleet is about to judge it or to queue the next."""
    goal = facts["session"]["goal"]
    if not goal or why_not_driven(goal, settings) or not busy.finished_turn(facts):
        return False
    if not goal["due"]:
        return wanted_cycle(facts, settings) is not None
    unjudged = unjudged_turn(facts)
    return not unjudged or (unjudged["cause"] != "login" and has_tries_left(unjudged, settings))
