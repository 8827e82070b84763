"""A session's state and the reason for it."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import busy
from fleet.system import times
from fleet.system.text import brief, counted

if TYPE_CHECKING:
    from fleet.model.failure import FailureRecord
    from fleet.model.gate import Gate
    from fleet.model.goal import GoalRecord
    from fleet.model.session import Condition, Process, Session, State
    from fleet.model.settings import Settings

NEED_A_PERSON: tuple[State, ...] = ("gate", "error", "blocked", "drift", "halted", "stalled")
JUDGED: tuple[State, ...] = ("done", "blocked", "drift")
# In the order of the table: what needs a person first, the dead last.
STATES: tuple[State, ...] = (*NEED_A_PERSON, "limited", "done", "idle", "run", "gone")


def condition(state: State, reason: str, since: str | None) -> Condition:
    return {"state": state, "reason": reason, "since": since}


def limit_reason(failure: FailureRecord, now: float) -> str:
    if not failure["resets_at"]:
        return "Hit a usage limit, with no reset time given."
    reset = times.epoch(failure["resets_at"])
    if reset <= now:
        return f"Hit a usage limit that reset at {times.clock(reset, now)}."
    return f"Hit a usage limit that resets at {times.clock(reset, now)}, in {times.countdown(reset - now)}."


def gate_reason(gate: Gate) -> str:
    subject = f": {brief(gate['summary'])}" if gate["summary"] else "."
    if gate["kind"] == "question":
        return f"Waits for an answer{subject}"
    if gate["kind"] == "plan":
        return "Waits for its plan to be approved."
    if gate["kind"] == "dialog":
        return "Waits with a dialog open."
    tool = f" to use {gate['tool']}" if gate["tool"] else ""
    return f"Waits for permission{tool}{subject}"


def judged(goal: GoalRecord, active: str | None) -> Condition | None:
    why = f": {brief(goal['reason'])}" if goal["reason"] else "."
    if goal["current"] and goal["verdict"] == "done":
        return condition("done", f"The oracle accepted its work{why}", goal["judged_at"] or active)
    if goal["current"] and goal["verdict"] == "rejected":
        return condition("drift", f"The oracle rejected its work{why}", goal["judged_at"] or active)
    if goal["current"] and goal["verdict"] == "blocked":
        return condition("blocked", f"Only you can settle this{why}", goal["judged_at"] or active)
    if goal["halted"]:
        return condition("halted", f"Its goal reached a ceiling: {brief(goal['halted'])}", active)
    return None


def gone(session: Session) -> Condition:
    reason = "Has no process"
    if session["ended"] == "exit":
        reason = "The person ended it"
    elif session["ended"] == "lost":
        reason = "Its process was lost"
    if session["turn"] == "open":
        reason += ", in the middle of a turn"
    return condition("gone", reason + ".", session["last_activity"])


def working(session: Session, process: Process, settings: Settings, now: float) -> Condition:
    began, active = process.get("since"), session["last_activity"]
    if tool := session["tool"]:
        return condition("run", f"Runs {tool['name']}: {brief(tool['summary'])}", began or tool["since"])
    # Outside a turn (a shell command, a compaction) nothing is written until the work is over.
    marks = [active] if session["turn"] == "open" and active else [active, began]
    progress = max((times.epoch(mark) for mark in marks if mark), default=now)
    if now - progress >= settings["state.stall_after"]:
        reason = f"Busy, but has shown no progress for {times.span(now - progress)}."
        return condition("stalled", reason, times.iso(progress))
    if session["subagents"]:
        return condition("run", f"Has {counted(session['subagents'], 'subagent')} at work.", began or active)
    return condition("run", "Works on its turn.", began or active)


def idle(session: Session, process: Process) -> Condition:
    reason = "Waits for the next prompt" if session["turn"] else "Waits for its first prompt"
    if session["turn"] in ("open", "interrupted"):
        reason = "Was interrupted, and waits for the next prompt"
    if process["status"] == "shell":
        reason += ", while a background shell runs"
    return condition("idle", reason + ".", process.get("since") or session["last_activity"])


def decide(session: Session, settings: Settings, now: float) -> Condition:
    """The first state that fits."""
    process, failure, goal = session["process"], session["failure"], session["goal"]
    gate = session["gate"] if process else None
    quiet = not busy.is_working(session)
    if quiet and failure and failure["kind"] == "usage" and (not gate or busy.at_limit_menu(session)):
        return condition("limited", limit_reason(failure, now), failure["at"])
    if process and gate:
        return condition("gate", gate_reason(gate), gate["since"] or process.get("since"))
    if process and process["status"] == "waiting":
        return condition("gate", "Waits for permission.", process.get("since"))
    if quiet and failure:
        return condition("error", f"The last turn failed: {brief(failure['message'])}", failure["at"])
    if quiet and goal and (found := judged(goal, session["last_activity"])):
        return found
    if process is None:
        return gone(session)
    if process["status"] == "suspended":
        return condition("stalled", "Its process is suspended.", process.get("since") or session["last_activity"])
    return idle(session, process) if quiet else working(session, process, settings, now)


def of(session: Session, settings: Settings, now: float) -> Condition:
    found, process = decide(session, settings, now), session["process"]
    if process and process["status"] == "unknown":
        why = process.get("why", "its process is unknown")
        found["reason"] = f"{found['reason'].rstrip('.')} (by its transcript alone: {why})."
    return found


def add(session: Session, settings: Settings, now: float) -> Session:
    return {**session, **of(session, settings, now)}
