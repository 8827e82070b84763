"""What fleet's own store adds to a session's record."""

import time

from fleet import Json
from fleet.agents.claude import registry
from fleet.model.rules import state
from fleet.system import processes, times


def about(ids: set[str]) -> dict[str, Json]:
    """Each session's notes, with its jobs and its waiting requests."""
    from fleet.night import queue
    from fleet.store import database as store
    from fleet.store import requests

    found = store.notes(ids)
    for session, waiting in requests.waiting().items():
        found.setdefault(session, {})["requests"] = waiting
    for one in queue.of(ids):
        found.setdefault(one["id"], {}).setdefault("jobs", []).append(one)
    return found


def with_jobs() -> Json:
    from fleet.night import queue

    return {one["id"]: one for one in queue.active()}


def readings(accounts: list[str]) -> Json:
    """Each account's last quota reading. A scan never takes one."""
    from fleet.night import quota

    return {account: quota.record(account, reading) for account in accounts if (reading := quota.last(account))}


def job(own: list[Json]) -> Json | None:
    """The next job, else the last."""
    if not own:
        return None
    from fleet.night import jobs, queue

    return jobs.record((queue.in_line(own) or [max(own, key=lambda one: (one["closed"], one["n"]))])[0])


def goal(note: Json | None, summary: Json) -> Json | None:
    if not note:
        return None
    from fleet.goals import rules

    return rules.record(note, summary)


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
    return not news and not (session["job"] or {}).get("held")
