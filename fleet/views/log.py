"""A session's whole conversation."""

import time
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice

import orjson

from fleet.agents.claude import conversation, lines
from fleet.agents.claude.conversation import Entry, Kind
from fleet.model.session import Session
from fleet.system import cores, text, times
from fleet.views import detail, table

SPEAKERS: dict[Kind, tuple[str, "text.Style"]] = {
    "prompt": ("Prompt", "cyan"),
    "reply": (conversation.SPEAKER, "green"),
    "error": ("Error", "red"),
}
RESULT_LINES, RESULT_WIDTH = 6, 300
SPAN = 2 << 20  # bytes of a transcript that a core takes at a time


def excerpt(said: str, colour: bool) -> str:
    """The start of what a tool or the agent itself printed."""
    first = said.split("\n", RESULT_LINES)
    more = first.pop().count("\n") + 1 if len(first) > RESULT_LINES else 0
    shown = [text.line(line[:RESULT_WIDTH]) for line in first]
    if more:
        shown.append(f"… {more} more lines")
    if colour:
        return "\n".join([text.paint(f"    {line}", "dim", colour) for line in shown])
    return "    " + "\n    ".join(shown)


@lru_cache(maxsize=8)
def heading(kind: Kind, minute: float, now: float) -> str:
    return f"{SPEAKERS[kind][0]}, {times.clock(minute * 60, now)}"


def rendered(entry: Entry, colour: bool, now: float) -> str:
    at, kind, said = entry
    if kind in SPEAKERS:
        return "\n".join(detail.section(heading(kind, at // 60, now), said, colour, SPEAKERS[kind][1]))
    if kind == "call":
        return "  → " + text.visible(said).replace("\n", "\n    ")
    return excerpt(said, colour) if (said := said.strip()) else ""


def rendered_span(span: tuple[int, int], path: str, colour: bool, now: float) -> tuple[int, list[tuple[str, str]]]:
    """Where it starts, and the text of each record there, behind the record's id."""
    start, end = span
    texts = []
    for key, entries in conversation.by_record(lines.records(path, start, end, orjson.loads)):
        shown = [rendered(entry, colour, now) for entry in entries]
        texts.append((key, "\n".join(filter(None, shown))))
    return start, texts


def whole(path: str, colour: bool) -> Iterator[str]:
    """Many lines at a time."""
    work = partial(rendered_span, path=path, colour=colour, now=time.time())
    done = dict(cores.spread(work, lines.spans(path, SPAN), lambda span: span[1] - span[0]))
    texts = filter(None, conversation.once(one for start in sorted(done) for one in done[start]))
    while some := list(islice(texts, 200)):
        yield "\n".join(some)


def page(session: Session, colour: bool) -> Iterator[str]:
    yield text.paint(f"{table.name_of(session)}  {text.line(session['id'])}", "bold", colour)
    if session["transcript"]:
        yield from whole(session["transcript"], colour)
    else:
        yield from detail.section("Prompt", session["last_prompt"] or "None yet.", colour)
        yield from detail.section(conversation.SPEAKER, session["last_reply"], colour)
