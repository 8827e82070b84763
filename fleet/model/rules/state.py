"""A session's state and the reason for it: a pure function of its record, the settings and the time."""

from fleet import Json
from fleet.system import times

# In the order of the table: what needs a person first, the dead last.
STATES = ("gate", "error", "drift", "halted", "stalled", "limited", "done", "idle", "run", "gone")
NEED_A_PERSON = STATES[:5]
REASON_LENGTH = 160


def brief(text: object) -> str:
    words = " ".join(str(text)[: 4 * REASON_LENGTH].split())
    return words if len(words) <= REASON_LENGTH else words[: REASON_LENGTH - 1] + "…"


def running(session: Json) -> bool:
    status = (session.get("process") or {}).get("status")
    return bool(status == "busy" or (status == "unknown" and session.get("turn") == "open"))


def limit_reason(failure: Json, now: float) -> str:
    if not failure.get("resets_at"):
        return "Hit a usage limit, with no reset time given."
    reset = times.epoch(failure["resets_at"])
    if reset <= now:
        return f"Hit a usage limit that reset at {times.clock(reset, now)}."
    return f"Hit a usage limit that resets at {times.clock(reset, now)}, in {times.countdown(reset - now)}."


def gate_reason(gate: Json) -> str:
    subject = f": {brief(gate['summary'])}" if gate.get("summary") else "."
    if gate.get("kind") == "question":
        return f"Waits for an answer{subject}"
    if gate.get("kind") == "plan":
        return "Waits for its plan to be approved."
    if gate.get("kind") == "dialog":
        return "Waits with a dialog open."
    return f"Waits for permission{f' to use {gate_tool}' if (gate_tool := gate.get('tool')) else ''}{subject}"


def working(session: Json, settings: Json, now: float) -> tuple[str, str, str | None]:
    began, active = session["process"].get("since"), session.get("last_activity")
    if tool := session.get("tool"):
        return "run", f"Runs {tool['name']}: {brief(tool['summary'])}", began or tool.get("since")
    # Outside a turn (a ! command, a compaction) nothing is written until the work is over.
    marks = [active] if session.get("turn") == "open" and active else [active, began]
    progress = max((times.epoch(mark) for mark in marks if mark), default=now)
    if now - progress >= settings["state.stall_after"]:
        return (
            "stalled",
            f"Busy, but has shown no progress for {times.span(now - progress)}.",
            times.iso(progress),
        )
    if agents := session.get("subagents"):
        return "run", f"Has {agents} subagent{'s' * (agents > 1)} at work.", began or active
    return "run", "Works on its turn.", began or active


def decide(session: Json, settings: Json, now: float) -> tuple[str, str, str | None]:
    """The first state that fits, its reason, and since when."""
    process, turn, active = session.get("process"), session.get("turn"), session.get("last_activity")
    failure, gate, goal = (session.get(field) or {} for field in ("failure", "gate", "goal"))
    status, changed = (process or {}).get("status"), (process or {}).get("since")
    waits = process is not None and (bool(gate) or status == "waiting")
    quiet = not running(session)
    if quiet and failure.get("kind") == "usage" and not (waits and gate.get("kind", "dialog") != "dialog"):
        return "limited", limit_reason(failure, now), failure.get("at")
    if waits:
        return "gate", gate_reason(gate), gate.get("since") or changed
    if quiet and failure:
        return "error", f"The last turn failed: {brief(failure.get('message'))}", failure.get("at")
    if quiet and goal.get("verdict") in ("done", "rejected") and goal.get("current", True):
        state, verb = ("done", "accepted") if goal["verdict"] == "done" else ("drift", "rejected")
        why = f": {brief(goal['reason'])}" if goal.get("reason") else "."
        return state, f"The oracle {verb} its work{why}", goal.get("judged_at") or active
    if quiet and goal.get("halted"):
        return "halted", f"Its goal reached a ceiling: {brief(goal['halted'])}", active
    if process is None:
        how = {"exit": "The person ended it", "lost": "Its process was lost"}.get(session.get("ended") or "")
        return (
            "gone",
            (how or "Has no process") + (", in the middle of a turn." if turn == "open" else "."),
            active,
        )
    if status == "suspended":
        return "stalled", "Its process is suspended.", changed or active
    if not quiet:
        return working(session, settings, now)
    reason = "Waits for the next prompt" if turn else "Waits for its first prompt"
    if turn in ("open", "interrupted"):
        reason = "Was interrupted, and waits for the next prompt"
    if status == "shell":
        reason += ", while a background shell runs"
    return "idle", reason + ".", changed or active


def add(session: Json, settings: Json, now: float) -> Json:
    if not isinstance(session.get("id"), str) or "action" in session:
        raise ValueError("not a session record, as fleet-scan prints them")
    state, reason, since = decide(session, settings, now)
    if (process := session.get("process")) and process.get("status") == "unknown":
        reason = f"{reason.rstrip('.')} (by its transcript alone: {process.get('why', 'its process is unknown')})."
    return session | {"state": state, "reason": reason, "since": since}
