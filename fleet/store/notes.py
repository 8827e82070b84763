"""Notes on a session: how it was started and ended, and what the person has done and been told."""

from __future__ import annotations

import json

from fleet import TYPE_CHECKING
from fleet.store import database, notebook

if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from fleet.model.facts import End, Notes, Starting, Waiter
    from fleet.model.launch import Launch
    from fleet.model.presence import Presence

MOST_TOLD = 50
# The fields of Notes. In the query, the + keeps SQLite from looking each one up for each session.
SCANNED = "'launch', 'starting', 'started', 'ended', 'hidden', 'presence', 'run', 'goal'"


def fill_in(notes: dict[str, Notes]) -> None:
    """Add what the store has to each session's blank notes, with one query."""
    query = f"SELECT * FROM notebook WHERE subject IN (SELECT value FROM json_each(?)) AND +kind IN ({SCANNED})"
    by_kind: dict[str, Any] = notes  # each kind is the name of a field
    for session, kind, value in database.run(query, json.dumps(list(notes))):
        by_kind[session][kind] = json.loads(value)


def launch(session: str) -> Launch | None:
    found: Launch | None = notebook.get(session, "launch")
    return found


def put_launch(session: str, launch: Launch) -> None:
    notebook.put(session, "launch", launch)


def starting(session: str) -> Starting | None:
    found: Starting | None = notebook.get(session, "starting")
    return found


def put_starting(session: str, starting: Starting | None) -> None:
    notebook.put(session, "starting", starting)


def all_starting() -> Collection[str]:
    return notebook.every("starting").keys()


def has_started(session: str) -> bool:
    return notebook.get(session, "started") is not None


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
    """The launch stays: without it, a later resume would lack the session's restrictions."""
    database.run("DELETE FROM notebook WHERE subject = ? AND kind NOT IN ('launch', 'starting')", session)
