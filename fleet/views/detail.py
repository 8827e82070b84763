"""One session in full, and its conversation."""

import json
import time
from collections.abc import Iterator

from fleet import Json, paths, text, times
from fleet.claude import conversation as words
from fleet.views import table

SPEAKERS = {"prompt": ("Prompt", "cyan"), "reply": ("Claude", "green"), "error": ("Error", "red")}
RESULT_LINES = 6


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
                parts += [
                    f"  - {o['label']}: {o.get('description', '')}" for o in question.get("options", [])
                ]
        else:
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
            parts.append(f"{key}:\n{shown}" if "\n" in shown else f"{key}: {shown}")
    return "\n".join(parts)


def page(session: Json, colour: bool) -> Iterator[str]:
    session, now = words.whole(session), time.time()
    glyph, style = table.LOOKS[session["state"]]
    process, gate, tool = (session.get(field) or {} for field in ("process", "gate", "tool"))
    active = session.get("last_activity")
    yield f"{text.paint(glyph + ' ' + session['state'], style, colour)}  {table.name_of(session)}"
    yield text.line(session["reason"])
    yield ""
    facts = {
        "id": session["id"],
        "directory": paths.tilde(session.get("cwd") or ""),
        "branch": session.get("branch"),
        "model": session.get("model"),
        "mode": session.get("permission_mode"),
        "process": process and f"{process.get('pid') or '?'}, {process.get('status')}",
        "active": active and f"{times.span(now - times.epoch(active))} ago",
        "output": f"{session.get('output_tokens') or 0:,} tokens",
    }
    for label, value in facts.items():
        if value:
            yield f"{text.paint(label.ljust(10), 'dim', colour)}{text.line(str(value))}"
    yield from section(f"Request: {gate.get('tool') or gate.get('kind')}", request(gate), colour, "yellow")
    yield from section(f"Running: {tool.get('name')}", tool.get("summary"), colour)
    yield from section("Failure", (session.get("failure") or {}).get("message"), colour, "red")
    yield from section("Last prompt", session.get("last_prompt"), colour)
    yield from section("Last reply", session.get("last_reply"), colour)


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
