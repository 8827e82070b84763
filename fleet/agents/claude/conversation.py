"""A session's own words, uncut."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude import lines, messages, tools, transcript
from fleet.system.errors import MALFORMED
from fleet.system.times import epoch

if TYPE_CHECKING:
    from fleet.model.session import Session

T = TypeVar("T")
SPEAKER = "Claude"
Kind = Literal["prompt", "wake", "interrupt", "result", "reply", "error", "call", "notice"]


class Entry(NamedTuple):
    at: float
    kind: Kind
    text: str


class Call(NamedTuple):
    began: float
    ended: float
    summary: str


def whole(session: Session) -> Session:
    """The record with its last prompt and reply at full length."""
    cut = any(len(text or "") == messages.KEPT_TEXT for text in (session["last_prompt"], session["last_reply"]))
    if not cut or session["host"] or not session["transcript"]:
        return session
    facts = transcript.digest(session["transcript"], session["id"])["facts"]
    return {**session, "last_prompt": facts.get("prompt"), "last_reply": facts.get("reply")}


def parts(record: Json) -> Iterator[tuple[Kind, str]]:
    if record["type"] in ("user", "attachment"):
        kind, text = messages.user_input(record)
        if kind == "result":
            for block in record["message"]["content"]:
                yield "result", messages.text_of(block.get("content"))
        elif kind != "local":
            yield kind, text
    elif record["type"] == "assistant" and not messages.is_filler(record):
        content = record["message"]["content"]
        if text := messages.text_of(content):
            yield "error" if record.get("isApiErrorMessage") else "reply", text
        for block in content if isinstance(content, list) else []:
            if block["type"] == "tool_use":
                yield "call", f"{block['name']}: {tools.summary(block['name'], block['input'])}"
    elif record["type"] == "system" and record.get("subtype") in ("compact_boundary", "informational"):
        yield "notice", str(record["content"])


def by_record(records: Iterable[Json]) -> Iterator[tuple[str, list[Entry]]]:
    """The entries in each record of the main conversation, behind its id."""
    for record in records:
        try:
            if not record.get("isSidechain"):
                at = epoch(record["timestamp"])
                yield str(record.get("uuid") or ""), [Entry(at, kind, text) for kind, text in parts(record)]
        except MALFORMED:
            continue


def once(by_id: Iterable[tuple[str, T]]) -> Iterator[T]:
    """A resume can write earlier records again."""
    seen = set()
    for key, value in by_id:
        if key not in seen:
            yield value
        if key:
            seen.add(key)


def entries(path: str) -> Iterator[Entry]:
    """Each thing said or done in the main conversation."""
    return chain.from_iterable(once(by_record(lines.records(path))))


def writing_calls(path: str, since: float) -> list[Call]:
    """Those that may have changed files. A result ends the oldest that runs."""
    calls: list[Call] = []
    running: list[Entry] = []
    for entry in (entry for entry in entries(path) if entry.at >= since):
        if entry.kind == "call" and entry.text.partition(":")[0] in tools.WRITING:
            running.append(entry)
        elif entry.kind == "result":
            calls += [Call(call.at, entry.at, call.text) for call in running]
            running = running[1:]
        elif entry.kind in ("prompt", "interrupt"):
            running = []
    return calls + [Call(call.at, math.inf, call.text) for call in running]
