"""The one thing about a session that is worth its line in the table."""

from fleet import Json
from fleet.system import text, times


def command(subject: Json, tool: str | None) -> str:
    """A call on one line. Line breaks and hidden characters show, as they change what a command does."""
    summary = text.visible(subject["summary"][:400]).strip().replace("\n", " ↵ ")
    return summary if tool in ("Bash", "AskUserQuestion", None) else f"{tool} {summary}"


def job_note(job: Json, failure: Json, now: float) -> str:
    kind, due = job.get("kind", "job"), times.epoch(job["due"])
    if due <= now or job.get("held"):
        return f"{kind} {job['reason']}"
    if failure.get("resets_at"):
        return f"resets {times.clock(times.epoch(failure['resets_at']), now)}, {kind} {times.clock(due, now)}"
    return f"{kind} at {times.clock(due, now)}: {job.get('text') or failure.get('message') or 'continue'}"


def note_of(session: Json, now: float) -> str:
    kind, gate, tool = session["state"], session.get("gate") or {}, session.get("tool")
    failure, goal = session.get("failure") or {}, session.get("goal") or {}
    if kind == "gate" and gate.get("summary") and gate.get("kind") in ("permission", "question"):
        return command(gate, gate.get("tool"))
    if (session.get("job") or {}).get("status") == "pending" and kind in ("limited", "error", "idle", "gone"):
        return job_note(session["job"], failure, now)
    if kind == "limited" and failure.get("resets_at"):
        reset = times.epoch(failure["resets_at"])
        when = times.clock(reset, now)
        return f"resets {when}, in {times.countdown(reset - now)}" if reset > now else f"limit reset at {when}"
    if kind == "run" and tool:
        return command(tool, tool["name"])
    if kind in ("idle", "gone") and session.get("turn", "ended") == "ended" and session.get("last_reply"):
        shell = (session.get("process") or {}).get("status") == "shell"
        return f"{'(background shell) ' * shell}{session['last_reply']}"
    cause = {"error": failure.get("message"), "halted": goal.get("halted")}.get(kind)
    return str(cause or (kind in ("done", "drift") and goal.get("reason")) or session.get("reason") or "")


def goal_mark(goal: Json, kind: str) -> str:
    """Such as "↻ 3/12 progress: ", with the arrow for a driven goal. A state that names the verdict is enough."""
    if "cycles" not in goal:
        return ""
    verdict = "unjudged" if goal.get("unjudged") else goal.get("verdict") if kind not in ("done", "drift") else None
    return (
        text.line(f"{'↻' if goal.get('drive') else 'goal'} {goal['cycles']}/{goal.get('max_cycles')} {verdict or ''}")
        + ": "
    )


def of(session: Json, now: float) -> str:
    return goal_mark(session.get("goal") or {}, session["state"]) + text.line(note_of(session, now)[:1000])
