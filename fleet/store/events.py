"""The log of every action and refusal."""

from __future__ import annotations

import json
import time

from fleet import TYPE_CHECKING
from fleet.store import database
from fleet.system import secrets, times

if TYPE_CHECKING:
    from collections.abc import Collection

    from fleet.model.event import Action, Actor, Event

KEPT_DETAIL = 2000  # characters
UNANSWERED = "nobody answered: "  # how the event of an automatic denial begins


def kept(detail: str) -> str:
    """As the log has it."""
    return secrets.mask(detail[: 2 * KEPT_DETAIL])[:KEPT_DETAIL]


def log(session: str | None, actor: Actor, action: Action, detail: str, ok: bool = True) -> None:
    statement = "INSERT INTO events (at, id, actor, action, ok, detail) VALUES (?, ?, ?, ?, ?, ?)"
    database.run(statement, time.time(), session, actor, action, ok, kept(detail))


def last_detail(session: str | None, action: Action) -> str | None:
    query = "SELECT detail FROM events WHERE id = ? AND action = ? ORDER BY n DESC LIMIT 1"
    rows = database.run(query, session, action)
    return str(rows[0][0]) if rows else None


def since(after: float, sessions: Collection[str] | None = None) -> list[Event]:
    """Oldest first."""
    query = "SELECT at, id, actor, action, ok, detail FROM events WHERE at >= ?"
    if sessions is None:
        rows = database.run(f"{query} ORDER BY n", after)
    else:
        chosen = "id IN (SELECT value FROM json_each(?))"
        rows = database.run(f"{query} AND {chosen} ORDER BY n", after, json.dumps(list(sessions)))
    return [
        {"at": times.iso(at), "id": session, "actor": actor, "action": action, "ok": bool(ok), "detail": detail}
        for at, session, actor, action, ok, detail in rows
    ]


def forget(session: str) -> None:
    database.run("DELETE FROM events WHERE id = ?", session)
