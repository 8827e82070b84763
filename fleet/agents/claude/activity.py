"""What a live session is doing now, which takes both the registry and the transcript."""

import os
import zlib

from fleet import Json
from fleet.agents.claude import messages, registry
from fleet.system import times

DELEGATING = ("Agent", "Task")
GATE_KINDS = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}
FLUSH = 1.0  # how long the transcript may trail the registry, in seconds


def subagents(summary: Json, holder: Json) -> dict[str, Json]:
    """The subagents at work. One that an earlier process left open is not."""
    return {
        os.path.basename(path)[6:-6]: agent
        for path, agent in summary.get("agents", {}).items()
        if agent["active"] >= min(holder["started"], summary["active"])
        and not (registry.load(path[:-6] + ".meta.json") or {}).get("finished")
    }


def open_calls(summary: Json, agents: dict[str, Json]) -> list[Json]:
    """The call that each of the session and its subagents is at, newest first."""
    calls = []
    for agent, facts in [(None, summary), *agents.items()]:
        own = [call for call in facts.get("calls", {}).values() if not (agents and call[0] in DELEGATING)]
        for tool, arguments, at in own[:1]:  # a reply's calls are asked about and run in order
            calls.append({"agent": agent, "tool": tool, "input": arguments, "at": at})
    return sorted(calls, key=lambda call: -call["at"])


def about(call: Json) -> str:
    return messages.summary(call["tool"], call["input"] if isinstance(call["input"], dict) else {})


def gate(holder: Json, calls: list[Json], requests: list[Json]) -> Json | None:
    """`requests` are those whose hook waits. A subagent's has no dialog meanwhile, and the status stays busy."""
    process = holder["process"]
    waiting_for = (process["waiting_for"] or "permission prompt") if process["status"] == "waiting" else None
    kind = {"input needed": "question", "dialog open": "dialog"}.get(waiting_for or "", "permission")
    if waiting_for == "input needed":
        calls = [call for call in calls if call["tool"] == "AskUserQuestion"]
    elif waiting_for != "permission prompt":
        calls = []
    shown = waiting_for in ("permission prompt", "input needed")
    hooked = [r for r in requests if r["agent"] or (shown and r["at"] > holder["changed"] - FLUSH)]
    if not waiting_for and not hooked:
        return None
    # A call that began well after the wait did is not what the wait is about.
    call = hooked[0] if hooked else min(calls, key=lambda c: c["at"] > holder["changed"] + FLUSH, default=None)
    since = call["at"] if hooked and call and call["agent"] else holder["changed"]
    kind = "permission" if hooked else kind
    text = about(call) if call else None
    identity = repr((process["pid"], call and (call["agent"], call["tool"]), text))
    return {
        "id": f"{int(since * 1000):x}-{zlib.crc32(identity.encode()):08x}",
        "kind": GATE_KINDS.get(call["tool"], kind) if call else kind,
        "tool": call and call["tool"],
        "summary": text,
        "since": times.iso(since) if since else process["since"],
        "input": call and call["input"],
        "agent": call and call["agent"],
        "hook": call and call.get("n"),
    }


def facts(summary: Json, holder: Json | None, requests: list[Json]) -> Json:
    if not holder:
        return {"gate": None, "tool": None, "subagents": 0}
    agents = subagents(summary, holder)
    calls = open_calls(summary, agents)
    working = holder["process"]["status"] in ("busy", "unknown", "suspended")
    tool = None
    if calls and working:
        tool = {"name": calls[0]["tool"], "summary": about(calls[0]), "since": times.iso(calls[0]["at"])}
    busy = working or holder["process"]["status"] == "waiting"
    return {"gate": gate(holder, calls, requests), "tool": tool, "subagents": len(agents) if busy else 0}


def trailing(summary: Json, holder: Json, now: float) -> bool:
    """Whether the registry has just changed and the transcript has yet to show why."""
    process = holder["process"]
    if process["status"] == "unknown" and process["pid"]:  # a new process is listed before it has a status
        return bool(0 <= now - holder["started"] < FLUSH)
    if not 0 <= now - holder["changed"] < FLUSH or process["status"] in ("unknown", "suspended"):
        return False
    if process["status"] == "waiting" and process["waiting_for"] != "dialog open":
        return not open_calls(summary, subagents(summary, holder))
    unwritten: bool = holder["prompted"] > summary.get("active", 0) and now - holder["prompted"] < FLUSH
    return unwritten or (process["status"] != "busy" and summary.get("turn") == "open")
