"""Notes on a session: how it was started and ended, and what the person has done and been told."""

from __future__ import annotations

import json

from fleet import TYPE_CHECKING
from fleet.store import database, notebook

if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from fleet.model.facts import Choice, End, Glance, ModeSeen, Notes, Starting, Waiter
    from fleet.model.launch import Launch
    from fleet.model.presence import Presence
    from fleet.system.process_id import ProcessId

MOST_TOLD = 50
FOR_RESUME = "'launched', 'mode', 'model', 'moved_from', 'starting'"
# The fields of Notes. In the query, the + keeps SQLite from looking each one up for each session.
SCANNED = f"{FOR_RESUME}, 'started', 'ended', 'hidden', 'presence', 'run', 'bound'"
FIELDS = {"launched": "launch", "bound": "goal"}  # each other kind is the name of its field


def fill_in(notes: dict[str, Notes]) -> None:
    """Add what the store has to each session's blank notes, with one query."""
    query = f"SELECT * FROM notebook WHERE subject IN (SELECT value FROM json_each(?)) AND +kind IN ({SCANNED})"
    by_kind: dict[str, Any] = notes
    for session, kind, value in database.run(query, json.dumps(list(notes))):
        by_kind[session][FIELDS.get(kind, kind)] = database.decoded(value)


def launch(session: str) -> Launch | None:
    found: Launch | None = notebook.get(session, "launched")
    return found


def put_launch(session: str, launch: Launch) -> None:
    notebook.put(session, "launched", launch)


def put_unhooked_launch(session: str, launch: Launch) -> None:
    """Of a process that no hook has seen start. What hooks saw of an earlier one says nothing of how this one ends."""
    with database.Transaction():
        if (notebook.get(session, "started") or 0) < launch["at"]:
            notebook.put(session, "started", None)
            notebook.put(session, "ended", None)
        put_launch(session, launch)


def last_session_in(process: ProcessId, but: str) -> str | None:
    """Of the other sessions that a process has had."""
    found = notebook.every("launched", f"json_extract(value, '$.process.pid') = {process['pid']:d}").items()
    others = [session for session, launch in found if launch["process"] == process and session != but]

    def last_seen(session: str) -> float:
        seen = glance(session)
        return max(notebook.get(session, "started") or 0, seen["at"] if seen else 0)

    return max(others, key=last_seen, default=None)


def put_mode(session: str, seen: ModeSeen) -> None:
    notebook.put(session, "mode", seen)


def put_model(session: str, picked: Choice) -> None:
    notebook.put(session, "model", picked)


def glance(session: str) -> Glance | None:
    found: Glance | None = notebook.get(session, "glance")
    return found


def put_glance(session: str, glance: Glance) -> None:
    notebook.put(session, "glance", glance)


def starting(session: str) -> Starting | None:
    found: Starting | None = notebook.get(session, "starting")
    return found


def put_starting(session: str, starting: Starting | None) -> None:
    notebook.put(session, "starting", starting)


def all_starting() -> Collection[str]:
    return notebook.every("starting").keys()


def started_at(session: str) -> float | None:
    found: float | None = notebook.get(session, "started")
    return found


def has_moved_here(session: str) -> bool:
    return notebook.get(session, "moved_from") is not None


def put_start(session: str, at: float, launch: Launch | None) -> None:
    """A process has come up."""
    with database.Transaction():
        notebook.put(session, "started", at)
        put_starting(session, None)
        if launch:
            put_launch(session, launch)


def put_end(session: str, end: End) -> None:
    notebook.put(session, "ended", end)


def put_hidden(session: str, at: float | None) -> None:
    notebook.put(session, "hidden", at)


def presence(session: str) -> Presence | None:
    found: Presence | None = notebook.get(session, "presence")
    return found


def put_presence(session: str, presence: Presence) -> None:
    notebook.put(session, "presence", presence)


def waiter(session: str) -> Waiter | None:
    found: Waiter | None = notebook.get(session, "waiter")
    return found


def put_waiter(session: str, waiter: Waiter) -> None:
    notebook.put(session, "waiter", waiter)


def asked_about(session: str) -> list[str]:
    """The live runs of other sessions that its person has been offered a choice about."""
    return notebook.get(session, "asked") or []


def put_asked_about(session: str, runs: list[str]) -> None:
    notebook.put(session, "asked", runs)


def claim_news(session: str | None, key: str) -> bool:
    """True for the first to ask about a piece of news, and for nobody after. None is fleet itself."""
    subject = session or notebook.MACHINE
    if key in (notebook.get(subject, "told") or []):
        return False
    with database.Transaction():
        told = notebook.get(subject, "told") or []
        if key in told:
            return False
        notebook.put(subject, "told", [*told, key][-MOST_TOLD:])
    return True


def forget(session: str) -> None:
    """What a later resume needs stays, or it would lack the session's restrictions."""
    database.run(f"DELETE FROM notebook WHERE subject = ? AND kind NOT IN ({FOR_RESUME})", session)
