"""What fleet's own store adds to a session's record."""

import time

from fleet import Json, processes, state, times
from fleet.claude import registry


def starting(note: Json | None) -> Json | None:
    """A process that fleet has just launched, which counts as live before the registry lists it."""
    if not note or not (processes.lives(note["process"]) if "process" in note else time.time() < note["until"]):
        return None
    process = registry.unknown("fleet has started it, and it is not up yet", note.get("process", [None])[0])
    return registry.holder(note, process | {"hint": note.get("hint")})


def ended(notes: Json) -> str | None:
    """A start with no end after it was cut short."""
    end, start = notes.get("ended"), notes.get("started")
    return end["how"] if end and end["at"] >= (start or 0) else "lost" if start else None


def hidden(session: Json, at: float | None, settings: Json) -> bool:
    """Hidden sessions come back when they need a person."""
    if at is None:
        return False
    name, _, since = state.decide(session, settings, time.time())
    news = name in state.NEED_A_PERSON and (session["process"] or (since and times.epoch(since) >= int(at)))
    return not news
