"""The decisions about a goal, as pure functions: the final verdict, the ceilings, and when to drive."""

from fleet import Json
from fleet.night import jobs
from fleet.system import times

TRIES = 3


def final(judged: Json, results: list[Json]) -> tuple[str, str]:
    """Code has the last word over the judge."""
    failing = [result["command"] for result in results if result["status"] != 0]
    if failing and (judged["verdict"] == "done" or judged.get("claims_done") is True):
        return "rejected", f"It is claimed to be done, but this check fails: {failing[0]}"
    return judged["verdict"], judged["reason"]


def counted(goal: Json, verdict: Json, spent: int, settings: Json) -> Json:
    """The governor: the goal after one more judged turn."""
    idle = verdict["verdict"] == "rejected" or verdict["unchanged"]
    goal = goal | {"cycles": goal["cycles"] + 1, "streak": goal["streak"] + 1 if idle else 0}
    goal |= {"verdict": verdict, "unjudged": None}
    if verdict["verdict"] == "done":
        return goal | {"streak": 0}
    stuck = goal["streak"] >= settings["goal.no_improve"]
    return goal | {
        "halted": ceiling(goal, spent)
        or (f"{goal['streak']} turns in a row were rejected or changed nothing" if stuck else None)
    }


def ceiling(goal: Json, spent: int) -> str | None:
    if spent >= goal["budget"]:
        return f"{spent:,} output tokens are spent, of a budget of {goal['budget']:,}"
    return f"{goal['cycles']} of {goal['max_cycles']} cycles are used" if goal["cycles"] >= goal["max_cycles"] else None


def may_retry(unjudged: Json, settings: Json, now: float) -> bool:
    """A few tries at once. A judge that is limited gets more, spaced out, as a limit lasts hours."""
    if unjudged["tries"] < TRIES:
        return True
    spaced = abs(now - unjudged["at"]) >= settings["resume.retry_after"]
    return bool(unjudged["limited"] and spaced and unjudged["tries"] < TRIES + settings["resume.max_attempts"])


def record(goal: Json, summary: Json) -> Json:
    """A goal as commands print it."""
    verdict, turn = goal["verdict"] or {}, summary.get("turn") == "ended" and summary.get("replied")
    spent, current = max(0, summary.get("output_tokens", 0) - goal["tokens"]), verdict.get("turn") == turn
    own = ("goal", "done_when", "rubric", "checks", "protect", "budget", "max_cycles", "cycles", "drive", "taken_over")
    return {name: goal[name] for name in own} | {
        "spent": spent,
        "verdict": verdict.get("verdict"),
        "current": current,
        "driven": bool(verdict) and goal["driven"] == verdict["turn"],
        "judged_at": times.iso(verdict.get("at")),
        **{name: verdict.get(name) for name in ("reason", "tree", "results", "warnings", "rests_on")},
        "unjudged": goal["unjudged"]["reason"] if goal["unjudged"] and goal["unjudged"]["turn"] == turn else None,
        "halted": goal["halted"] or (None if verdict.get("verdict") == "done" else ceiling(goal, spent)),
    }


def why_not_drive(session: Json, settings: Json) -> str | None:
    """Why no prompt goes out now. Only when every condition is known to hold is there no reason."""
    goal, process = session.get("goal") or {}, session.get("process") or {}
    switch = f"its driving ended, as {goal['taken_over']}" if goal.get("taken_over") else "its goal lacks --drive"
    conditions = [
        (bool(goal), "it has no goal"),
        (
            settings.get("drive.enabled") is True,
            "the setting drive.enabled is off" + f", and {switch}" * (not goal.get("drive")),
        ),
        (goal.get("drive") is True, switch),
        (goal.get("halted", "unknown") is None, f"it is halted: {goal.get('halted')}"),
        (session.get("failure", "unknown") is None, "its last turn failed, which is for the night shift"),
        (session.get("gate", "unknown") is None, "it waits at a gate, and fleet approves nothing"),
        (goal.get("current") is True, "its newest turn has no verdict"),
        (goal.get("verdict") == "progress", f"the verdict is {goal.get('verdict')}"),
        (goal.get("driven") is False, "this verdict has had its prompt"),
        (
            session.get("state") == "idle" and process.get("status") in ("idle", "shell"),
            f"it is {session.get('state')}",
        ),
        (session.get("turn") == "ended", "its turn is not over"),
        (
            "job" in session and (session["job"] or {}).get("status") not in jobs.ACTIVE,
            "a job of its goes first",
        ),
    ]
    return next((why for holds, why in conditions if not holds), None)
