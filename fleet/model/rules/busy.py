"""Is it busy? Every answer to that is here."""

from __future__ import annotations

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.session import Process, ProcessStatus, Session


def status_of(process: Process | None) -> ProcessStatus | None:
    return process["status"] if process else None


def at_rest(process: Process | None) -> bool:
    """Whether a process is known to wait at its prompt. A background shell does not keep it from that."""
    return status_of(process) in ("idle", "shell")


def is_working(session: Session) -> bool:
    """Whether a turn or a subagent runs. Of an unknown process, only the transcript can tell."""
    status = status_of(session["process"])
    return status == "busy" or (status == "unknown" and session["turn"] == "open")


def at_limit_menu(session: Session) -> bool:
    """The one dialog that fleet may close: the limit's menu, or another panel that is open over a failed turn."""
    gate = session["gate"]
    return bool(session["failure"] and gate and gate["kind"] == "dialog")


def why_busy(session: Session) -> str | None:
    """Why a prompt now might not start a turn of its own. A dead session is not busy."""
    process = session["process"]
    if process is None:
        return None
    if process["status"] == "unknown":
        return f"it may be live: {process['why']}"
    if process["status"] in ("busy", "suspended") or (session["gate"] and not at_limit_menu(session)):
        return "waits for the running turn to end"
    return None


def is_busy(session: Session) -> bool:
    return why_busy(session) is not None


def finished_turn(facts: Facts) -> float | None:
    """The newest turn, if it ended well and nothing runs now."""
    session = facts["session"]
    quiet = session["process"] is None or at_rest(session["process"])
    if quiet and session["turn"] == "ended":
        return facts["transcript"]["replied"] or None
    return None


def was_cut_off(facts: Facts) -> bool:
    """Whether the process that worked on the newest turn ended in the middle of it."""
    if not facts["unfinished"]:
        return False
    holder = facts["holder"]
    if holder and at_rest(holder["process"]):
        return holder["started"] > facts["transcript"]["active"]  # it has been reopened since
    return facts["session"]["process"] is None
