"""What a live session is doing now, which takes both the registry and the transcript."""

from __future__ import annotations

import zlib

from fleet import TYPE_CHECKING
from fleet.agents.claude import registry, tools
from fleet.system import times

if TYPE_CHECKING:
    from fleet.agents.claude.summaries import Subagent, Summary
    from fleet.model.facts import Holder
    from fleet.model.gate import Call, Gate, GateKind, Request
    from fleet.model.session import Tool

FLUSH = 1.0  # how long the transcript may trail the registry, in seconds
PERMISSION, INPUT, DIALOG = "permission prompt", "input needed", "dialog open"  # what a process can wait for
KINDS: dict[str, GateKind] = {INPUT: "question", DIALOG: "dialog"}


def open_subagents(summary: Summary, since: float) -> list[Subagent]:
    return [
        subagent
        for subagent in summary["subagents"]
        if subagent["active"] >= since and not (registry.load(subagent["meta_file"]) or {}).get("finished")
    ]


def subagents(summary: Summary, holder: Holder) -> list[Subagent]:
    """Those at work. One that an earlier process left open is not."""
    if holder["process"]["status"] in ("idle", "shell"):
        return []
    return open_subagents(summary, min(holder["started"], summary["active"]))


def unfinished(summary: Summary) -> bool:
    """Whether the newest turn, or a subagent that it started, has yet to end."""
    return summary["turn"] == "open" or (
        summary["turn"] == "ended" and bool(open_subagents(summary, summary["prompted"]))
    )


def withdrawn_at(summary: Summary, holder: Holder, now: float) -> float | None:
    """When Esc stopped a turn before any output. That leaves no record: the process just rests after a prompt."""
    last_is_prompt = summary["turn"] == "open" and summary["prompted"] >= summary["active"]
    rests = holder["process"]["status"] in ("idle", "shell") and now - holder["changed"] > 2 * FLUSH
    if last_is_prompt and rests and holder["started"] < summary["prompted"] < holder["changed"]:
        return holder["changed"]
    return None


def open_calls(summary: Summary, at_work: list[Subagent]) -> list[Call]:
    """The call that each of the session and its subagents is at, newest first."""
    found = []
    for calls in [summary["calls"], *(subagent["calls"] for subagent in at_work)]:
        own = [call for call in calls if not (at_work and call["tool"] in tools.DELEGATING)]
        found += own[:1]  # a reply's calls are asked about and run in order
    return sorted(found, key=lambda call: -call["at"])


def running_tool(holder: Holder, calls: list[Call]) -> Tool | None:
    if not calls or holder["process"]["status"] not in ("busy", "unknown", "suspended"):
        return None
    call = calls[0]
    return {"name": call["tool"], "summary": tools.summary(call["tool"], call["input"]), "since": times.iso(call["at"])}


def call_behind(waiting_for: str | None, holder: Holder, calls: list[Call]) -> Call | None:
    if waiting_for == INPUT:
        calls = [call for call in calls if call["tool"] == tools.QUESTION]
    elif waiting_for != PERMISSION:
        return None
    # A call that began well after the wait did is not what the wait is about.
    return min(calls, key=lambda call: call["at"] > holder["changed"] + FLUSH, default=None)


def hooked_request(waiting_for: str | None, holder: Holder, requests: list[Request]) -> Request | None:
    """A subagent's has no dialog while its hook waits, and the status stays busy."""
    for request in requests:
        if request["agent"] or (waiting_for in (PERMISSION, INPUT) and request["at"] > holder["changed"] - FLUSH):
            return request
    return None


def gate(holder: Holder, calls: list[Call], requests: list[Request]) -> Gate | None:
    process, waiting_for = holder["process"], None
    if process["status"] == "waiting":
        waiting_for = process["waiting_for"] or PERMISSION
    request = hooked_request(waiting_for, holder, requests)
    if not waiting_for and not request:
        return None
    call = request or call_behind(waiting_for, holder, calls)
    since = request["at"] if request and request["agent"] else holder["changed"]
    summary = tools.summary(call["tool"], call["input"]) if call else None
    identity = repr((process["pid"], call and (call["agent"], call["tool"]), summary))
    return {
        "id": f"{int(since * 1000):x}-{zlib.crc32(identity.encode()):08x}",
        "kind": tools.GATE_KINDS.get(call["tool"], "permission")
        if call
        else KINDS.get(waiting_for or "", "permission"),
        "tool": call["tool"] if call else None,
        "summary": summary,
        "since": times.iso(since) if since else process.get("since"),
        "input": call["input"] if call else None,
        "agent": call["agent"] if call else None,
        "hook": request["number"] if request else None,
    }


def trailing(summary: Summary, holder: Holder, now: float) -> bool:
    """Whether the registry has just changed and the transcript has yet to show why."""
    process = holder["process"]
    if process["status"] == "unknown" and process["pid"]:  # a new process is listed before it has a status
        return 0 <= now - holder["started"] < FLUSH
    if not 0 <= now - holder["changed"] < FLUSH or process["status"] in ("unknown", "suspended"):
        return False
    if process["status"] == "waiting" and process["waiting_for"] != DIALOG:
        return not open_calls(summary, subagents(summary, holder))
    unwritten = holder["prompted"] > summary["active"] and now - holder["prompted"] < FLUSH
    return unwritten or (process["status"] != "busy" and summary["turn"] == "open")
