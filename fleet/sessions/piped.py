"""A session from a record that came through a pipe, where a filter may have left fields out."""

from __future__ import annotations

from fleet import TYPE_CHECKING, Json

if TYPE_CHECKING:
    from typing import Any

    from fleet.model.session import ProcessStatus, Session

STATUSES: tuple[ProcessStatus, ...] = ("idle", "busy", "waiting", "shell", "suspended", "unknown")
BLANK: Json = {
    **dict.fromkeys(("name", "cwd", "branch", "transcript", "host", "model", "permission_mode", "last_prompt")),
    **dict.fromkeys(("last_reply", "last_activity", "turn", "process", "ended", "gate", "tool", "failure", "job")),
    **dict.fromkeys(("goal", "quota", "title", "tmux")),
    **dict.fromkeys(("output_tokens", "context_tokens", "subagents"), 0),
    "account": "",
    "unattended": False,
}
BLANK_PARTS: dict[str, Json] = {
    "process": {"pid": None, "status": "idle", "kind": None},
    "gate": dict.fromkeys(("id", "kind", "tool", "summary", "since", "input", "agent", "hook")),
    "tmux": {"session": "", "window": "", "index": 0},
    "tool": {"since": None},
    "failure": dict.fromkeys(("kind", "message", "at", "resets_at")),
    "job": {"status": None, "kind": "job", "held": False, "text": None},
    "goal": {
        **dict.fromkeys(("goal", "done_when", "rubric", "verdict", "reason", "judged_at", "tree", "results")),
        **dict.fromkeys(("findings", "hidden_tests", "warnings", "rests_on", "unjudged", "halted", "taken_over")),
        "task": None,
        **dict.fromkeys(("budget", "max_cycles", "cycles", "spent", "retries", "retried"), 0),
        **dict.fromkeys(("drive", "driven", "challenge", "lapsed", "due"), False),
        **{"checks": [], "protect": [], "may_change": [], "baseline": [], "current": True},
    },
}


def is_session(record: Json) -> bool:
    return "id" in record and bool(record.keys() & {"state", "process", "turn"})


def session_from(record: Json) -> Session:
    if not isinstance(record.get("id"), str) or "action" in record:
        raise ValueError("not a session record, as fleet-scan prints them")
    whole: Any = BLANK | record
    if not isinstance(whole["account"], str | None):
        raise ValueError("account is not text")
    for field, blank in BLANK_PARTS.items():
        if whole[field]:
            whole[field] = blank | whole[field]
    session: Session = whole
    if session["process"] and session["process"]["status"] not in STATUSES:
        raise ValueError(f"process.status is {session['process']['status']!r}, not one of {', '.join(STATUSES)}")
    return session
