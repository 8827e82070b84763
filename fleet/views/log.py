"""A session's whole conversation."""

import time
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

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


def encoded(shown: Iterable[str]) -> bytes:
    return "".join([f"{one}\n" for one in shown]).encode(errors="replace")


def rendered_span(span: tuple[int, int], path: str, colour: bool, now: float) -> tuple[int, list[tuple[str, bytes]]]:
    """Where it starts, and the text of each record there, behind the record's id."""
    start, end = span
    texts = []
    for key, entries in conversation.by_record(lines.records(path, start, end, orjson.loads)):
        texts.append((key, encoded([shown for entry in entries if (shown := rendered(entry, colour, now))])))
    return start, texts


def whole(path: str, colour: bool) -> bytes:
    work = partial(rendered_span, path=path, colour=colour, now=time.time())
    done = dict(cores.spread(work, lines.spans(path, SPAN), lambda span: span[1] - span[0]))
    return b"".join(conversation.once(one for start in sorted(done) for one in done[start]))


def page(session: Session, colour: bool) -> Iterator[bytes]:
    """Ready to write, as the cores that render it encode it too."""
    yield encoded([text.paint(f"{table.name_of(session)}  {text.line(session['id'])}", "bold", colour)])
    if session["transcript"]:
        yield whole(session["transcript"], colour)
    else:
        yield encoded(detail.section("Prompt", session["last_prompt"] or "None yet.", colour))
        yield encoded(detail.section(conversation.SPEAKER, session["last_reply"], colour))
