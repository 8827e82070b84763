"""What a live session is doing now, which takes both the registry and the transcript."""

from __future__ import annotations

import json
import zlib

from fleet import TYPE_CHECKING
from fleet.agents.claude import modes, registry, tools
from fleet.system import times

if TYPE_CHECKING:
    from fleet.agents.claude.summaries import Subagent, Summary
    from fleet.model.facts import Holder, Notes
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


def hooked_requests(waiting_for: str | None, holder: Holder, requests: list[Request]) -> list[Request]:
    """A subagent's has no dialog while its hook waits, and the status stays busy."""
    has_dialog = waiting_for in (PERMISSION, INPUT)
    return [one for one in requests if one["agent"] or (has_dialog and one["at"] > holder["changed"] - FLUSH)]


def subject(call: Call) -> tuple[str | None, str, str]:
    return call["agent"], call["tool"], tools.summary(call["tool"], call["input"])


def as_recorded(request: Request, calls: list[Call]) -> object:
    """A request's arguments as the transcript has them. Its hook is given them with defaults filled in."""
    given = tools.arguments_of(request["input"])
    alike = [tools.arguments_of(call["input"]) for call in calls if subject(call) == subject(request)]
    fitting = [one for one in alike if one.items() <= given.items()] or (alike if len(alike) == 1 else [])
    return max(fitting, key=len, default=given)


def gate(
    holder: Holder, waiting_for: str | None, call: Call | None, hook: int | None = None, recorded: object = None
) -> Gate:
    """Its id stays as its hook starts, and differs from that of a request with other arguments that waits beside it."""
    process = holder["process"]
    since = call["at"] if call and hook and call["agent"] else holder["changed"]
    summary = tools.summary(call["tool"], call["input"]) if call else None
    asked = call and (call["agent"], call["tool"], recorded or call["input"])
    identity = json.dumps([process["pid"], asked], sort_keys=True)
    kind = tools.GATE_KINDS.get(call["tool"]) if call else KINDS.get(waiting_for or "")
    return {
        "id": f"{int(since * 1000):x}-{zlib.crc32(identity.encode()):08x}",
        "kind": kind or "permission",
        "tool": call["tool"] if call else None,
        "summary": summary,
        "since": times.iso(since) if since else process.get("since"),
        "input": call["input"] if call else None,
        "agent": call["agent"] if call else None,
        "hook": hook,
    }


def gates(summary: Summary, holder: Holder, at_work: list[Subagent], requests: list[Request]) -> list[Gate]:
    """Each request that may be open, the likeliest to be on the screen first. Only the screen can tell for sure."""
    process = holder["process"]
    waiting_for = (process["waiting_for"] or PERMISSION) if process["status"] == "waiting" else None
    every_call = [*summary["calls"], *(call for subagent in at_work for call in subagent["calls"])]
    in_order = [gate(holder, waiting_for, call) for call in every_call if call["tool"] not in tools.DELEGATING]

    def place(one: Gate) -> int:  # the hooks of one reply's calls start in any order
        return next((n for n, other in enumerate(in_order) if other["id"] == one["id"]), len(in_order))

    if hooked := hooked_requests(waiting_for, holder, requests):
        found = [gate(holder, waiting_for, one, one["number"], as_recorded(one, every_call)) for one in hooked]
        return sorted(found, key=place)
    if not waiting_for:
        return []
    first = gate(holder, waiting_for, call_behind(waiting_for, holder, open_calls(summary, at_work)))
    # A screen cannot tell calls with one subject apart, but they are asked about in order.
    by_subject: dict[object, Gate] = {}
    for one in [first, *in_order] if first["tool"] else [first]:
        by_subject.setdefault((one["agent"], one["tool"], one["summary"]), one)
    return list(by_subject.values())


def mode(summary: Summary, notes: Notes) -> str | None:
    """The newest that is known. Where the order is not, the narrower."""
    noted, launch = notes["mode"], notes["launch"]
    seen = [(noted["at"], noted["mode"])] if noted else []
    if launch and launch["mode"]:
        seen.append((launch["at"], modes.as_flag(launch["mode"])))
    at, latest = max(seen, default=(0, None))
    if not latest or not summary["mode"]:
        return latest or summary["mode"]
    if summary["mode_at"] is None and summary["prompted"] and at > summary["prompted"]:
        return modes.narrowest(latest, summary["mode"])
    return latest if at > (summary["mode_at"] or summary["prompted"]) else summary["mode"]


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
