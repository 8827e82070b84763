"""The one thing about a session that is worth its line in the table."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.agents.claude import tools
from fleet.model.rules import verdicts
from fleet.model.rules.state import JUDGED
from fleet.system import text, times

if TYPE_CHECKING:
    from fleet.model.failure import FailureRecord
    from fleet.model.job import JobRecord
    from fleet.model.session import Session

LONGEST_CALL = 400  # characters


def call(tool: str | None, summary: str, cwd: str | None) -> str:
    """On one line. Line breaks and hidden characters show, as they change what a command does."""
    if tool in tools.ON_A_FILE and cwd:
        summary = summary.removeprefix(cwd.rstrip("/") + "/")
    shown = text.exact(summary[:LONGEST_CALL]).strip().replace("\n", " ↵ ") + ("…" if summary[LONGEST_CALL:] else "")
    return shown if tools.speaks_for_itself(tool) else f"{tool} {shown}"


def job_note(job: JobRecord, failure: FailureRecord | None, now: float) -> str:
    kind, due = job["kind"], times.epoch(job["due"])
    if job["held"]:
        return f"{kind} {job['reason']}"
    if due <= now:
        return f"{kind} {job['reason']}" if job["reason"].startswith("waits") else f"{kind}: {job['reason']}"
    if failure and failure["resets_at"]:
        return f"resets {times.clock(times.epoch(failure['resets_at']), now)}, {kind} {times.clock(due, now)}"
    about = job["text"] or (failure["message"] if failure else None) or "continue"
    return f"{kind} at {times.clock(due, now)}: {about}"


def limit_note(resets_at: str, now: float) -> str:
    reset = times.epoch(resets_at)
    when = times.clock(reset, now)
    return f"resets {when}, in {times.countdown(reset - now)}" if reset > now else f"limit reset at {when}"


def particulars(session: Session, now: float) -> str | None:
    """What says more than the state's reason does."""
    state, gate, tool, job = session["state"], session["gate"], session["tool"], session["job"]
    failure, goal, process = session["failure"], session["goal"], session["process"]
    if state == "gate" and gate and gate["summary"] and gate["kind"] in ("permission", "question"):
        return call(gate["tool"], gate["summary"], session["cwd"])
    if state in ("limited", "error", "idle", "gone") and job and job["status"] == "pending":
        return job_note(job, failure, now)
    if state == "limited" and failure and failure["resets_at"]:
        return limit_note(failure["resets_at"], now)
    if state == "run" and tool:
        return call(tool["name"], tool["summary"], session["cwd"])
    if state in ("idle", "gone") and session["turn"] in ("ended", None) and (reply := session["last_reply"]):
        return f"(background shell) {reply}" if process and process["status"] == "shell" else reply
    if state == "error" and failure:
        return failure["message"]
    if state == "halted" and goal:
        return goal["halted"]
    return goal["reason"] if goal and state in JUDGED else None


def goal_mark(session: Session) -> str:
    """Such as "↻ 3/12 progress: ", with the arrow for a driven goal. A state that names the verdict is enough."""
    goal = session["goal"]
    if not goal or not goal["max_cycles"]:
        return ""
    words = ["↻" if goal["drive"] else "goal", f"{goal['cycles']}/{goal['max_cycles']}"]
    if goal["unjudged"]:
        words.append("unjudged")
    elif goal["lapsed"]:
        words.append("changed since done")
    elif not goal["verdict"] and any(map(verdicts.cannot_start, goal["baseline"])):
        words.append("check cannot start")
    elif goal["verdict"] and session["state"] not in JUDGED:
        words.append(goal["verdict"])
    return text.line(" ".join(words)) + ": "


def of(session: Session, now: float, cells: int) -> str:
    """Whole at a gate, and else enough of it to fill that many cells."""
    note = str(particulars(session, now) or session.get("reason") or "")
    return goal_mark(session) + text.beginning(note, text.LONGEST_READ if session["state"] == "gate" else cells)
