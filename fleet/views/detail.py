"""One session in full, and its conversation."""

import json
import time
from collections.abc import Iterator

from fleet import Json
from fleet.agents.claude import conversation as words
from fleet.store import database as store
from fleet.system import paths, text, times
from fleet.views import table

SPEAKERS = {"prompt": ("Prompt", "cyan"), "reply": ("Claude", "green"), "error": ("Error", "red")}
RESULT_LINES = 6
EVENTS = 10


def section(title: str, body: str | None, colour: bool, style: str = "bold") -> Iterator[str]:
    if body:
        yield ""
        yield text.paint(text.line(title), style, colour)
        yield from (f"  {line}".rstrip() for line in text.visible(body).split("\n"))


def request(gate: Json) -> str | None:
    """Every argument of the call that waits, so that nothing is approved unseen."""
    arguments = gate.get("input")
    if not isinstance(arguments, dict) or not arguments:
        return gate.get("summary")
    parts = []
    for key, value in arguments.items():
        if key == "questions" and gate["kind"] == "question":
            for question in value:
                parts.append(question["question"])
                parts += [f"  - {o['label']}: {o.get('description', '')}" for o in question.get("options", [])]
        else:
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
            parts.append(f"{key}:\n{shown}" if "\n" in shown else f"{key}: {shown}")
    return "\n".join(parts)


def goal_facts(goal: Json | None) -> Iterator[tuple[str, str]]:
    """The goal, and what the oracle verified."""
    if not goal:
        return
    yield from ((key.replace("_", " "), goal[key]) for key in ("goal", "done_when", "rubric") if goal.get(key))
    used = f"{goal['cycles']} of {goal['max_cycles']} cycles, {goal['spent']:,} of {goal['budget']:,} tokens"
    yield "used", used + ", driven" * goal["drive"]
    yield from ((key.replace("_", " "), goal[key]) for key in ("halted", "unjudged", "taken_over") if goal.get(key))
    if goal["verdict"]:
        yield "verdict", f"{goal['verdict']}{'' if goal['current'] else ', for an earlier turn'}: {goal['reason']}"
        yield "rests on", goal["rests_on"] + (f", at tree {goal['tree'][:12]}" if goal["tree"] else "")
    for result in goal.get("results") or []:
        tail = "".join(f"\n  {line}" for line in result["output"].strip().splitlines()[-8:] if result["status"])
        yield (
            "verified",
            f"{result['command']} {'fails with ' + str(result['status']) if result['status'] else 'passes'}{tail}",
        )
    yield from (("check", command) for command in ([] if goal.get("results") else goal["checks"]))
    yield from (("warning", warning) for warning in goal.get("warnings") or [])


def top(session: Json, colour: bool) -> Iterator[str]:
    """The state and, at a gate, the whole request."""
    yield table.title(session, colour)
    if (gate := session.get("gate")) and (asked := request(gate)):
        yield from list(section(f"Request: {gate.get('tool') or gate.get('kind')}", asked, colour, "yellow"))[1:]
    else:
        yield text.line(session["reason"])


def page(session: Json, colour: bool) -> Iterator[str]:
    session, now = words.whole(session), time.time()
    process, tool, job = (session.get(field) or {} for field in ("process", "tool", "job"))
    active = session.get("last_activity")
    yield from top(session, colour)
    facts = {
        "id": session["id"],
        "host": session.get("host"),
        "account": session.get("account")
        and paths.label(session["account"]) != "default"
        and paths.tilde(session["account"]),
        "directory": paths.tilde(session.get("cwd") or ""),
        "branch": session.get("branch"),
        "model": session.get("model"),
        "mode": session.get("permission_mode"),
        "process": process and f"{process.get('pid') or '?'}, {process.get('status')}",
        "active": active and f"{times.span(now - times.epoch(active))} ago",
        "job": job and f"{job['status']}, due {times.clock(times.epoch(job['due']), now)}: {job['reason']}",
        "output": f"{session.get('output_tokens') or 0:,} tokens",
    }
    yield from section("Goal", "\n".join(f"{label}: {body}" for label, body in goal_facts(session["goal"])), colour)
    yield from section(f"Running: {tool.get('name')}", tool.get("summary"), colour)
    yield from section("Failure", (session.get("failure") or {}).get("message"), colour, "red")
    yield from section("Last prompt", session.get("last_prompt"), colour)
    yield from section(
        "Last reply" + ", which is only its claim" * bool(session["goal"]), session.get("last_reply"), colour
    )
    yield ""
    for label, value in facts.items():
        if value:
            yield f"{text.paint(label.ljust(10), 'dim', colour)}{text.line(str(value))}"
    events = [] if session.get("demo") else store.events([session["id"]])[-EVENTS:]
    yield from section("Events", "\n".join(event(one, now) for one in events), colour)


def event(one: Json, now: float) -> str:
    when = times.clock(times.epoch(one["at"]), now)
    return f"{when} {one['actor']} {one['action']}{'' if one['ok'] else ' ✗'}: {text.line(one['detail'])}"


def conversation(session: Json, colour: bool) -> Iterator[str]:
    now = time.time()
    yield text.paint(f"{table.name_of(session)}  {text.line(session['id'])}", "bold", colour)
    if not session.get("transcript"):
        yield from section("Prompt", session.get("last_prompt") or "None yet.", colour)
        yield from section("Claude", session.get("last_reply"), colour)
        return
    for at, kind, said in words.entries(session["transcript"]):
        if kind in SPEAKERS:
            title, style = SPEAKERS[kind]
            yield from section(f"{title}, {times.clock(at, now)}", said, colour, style)
        elif kind == "call":
            yield "  → " + text.visible(said).replace("\n", "\n    ")
        elif said.strip():
            shown = said.strip().split("\n")
            more = [f"… {len(shown) - RESULT_LINES} more lines"] if len(shown) > RESULT_LINES else []
            for line in shown[:RESULT_LINES] + more:
                yield text.paint(f"    {text.line(line[:300])}", "dim", colour)
