"""A session's whole conversation."""

import time
from collections.abc import Iterator
from functools import lru_cache

import orjson

from fleet.agents.claude import conversation
from fleet.agents.claude.conversation import Entry, Kind
from fleet.model.session import Session
from fleet.system import text, times
from fleet.views import detail, table

SPEAKERS: dict[Kind, tuple[str, "text.Style"]] = {
    "prompt": ("Prompt", "cyan"),
    "reply": (conversation.SPEAKER, "green"),
    "error": ("Error", "red"),
}
RESULT_LINES, RESULT_WIDTH = 6, 300
PIECE = 200  # entries that are written at a time


def excerpt(said: str, colour: bool) -> str:
    """The start of what a tool or the agent itself printed."""
    lines = said.split("\n", RESULT_LINES)
    rest = [f"… {lines.pop().count(chr(10)) + 1} more lines"] if len(lines) > RESULT_LINES else []
    shown = [text.line(line[:RESULT_WIDTH]) for line in lines] + rest
    return "\n".join([text.paint(f"    {line}", "dim", colour) for line in shown])


def conversation_of(path: str, colour: bool) -> Iterator[str]:
    now = time.time()

    @lru_cache(maxsize=8)
    def heading(kind: Kind, minute: float) -> str:
        return f"{SPEAKERS[kind][0]}, {times.clock(minute * 60, now)}"

    def rendered(entry: Entry) -> str:
        at, kind, said = entry
        if kind in SPEAKERS:
            return "\n".join(detail.section(heading(kind, at // 60), said, colour, SPEAKERS[kind][1]))
        if kind == "call":
            return "  → " + text.visible(said).replace("\n", "\n    ")
        return excerpt(said, colour) if (said := said.strip()) else ""

    piece: list[str] = []
    for shown in filter(None, map(rendered, conversation.entries(path, orjson.loads))):
        piece.append(shown)
        if len(piece) == PIECE:
            yield "\n".join(piece)
            piece = []
    if piece:
        yield "\n".join(piece)


def page(session: Session, colour: bool) -> Iterator[str]:
    yield text.paint(f"{table.name_of(session)}  {text.line(session['id'])}", "bold", colour)
    if session["transcript"]:
        yield from conversation_of(session["transcript"], colour)
    else:
        yield from detail.section("Prompt", session["last_prompt"] or "None yet.", colour)
        yield from detail.section(conversation.SPEAKER, session["last_reply"], colour)
