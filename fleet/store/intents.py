"""The input that fleet has given, or is about to give."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.store import database

if TYPE_CHECKING:
    from fleet.model.event import Actor
    from fleet.model.presence import InputKind, Intent


def commit(session: str, actor: Actor, kind: InputKind, fingerprint: str) -> int:
    statement = "INSERT INTO intents (at, id, actor, kind, print) VALUES (?, ?, ?, ?, ?)"
    return database.insert(statement, time.time(), session, actor, kind, fingerprint)


def mark_seen(number: int, at: float) -> None:
    database.run("UPDATE intents SET seen = ? WHERE n = ? AND seen IS NULL", at, number)


def of(session: str, after: float = 0) -> list[Intent]:
    """Oldest first."""
    query = "SELECT n, at, actor, kind, print, seen FROM intents WHERE id = ? AND at >= ? ORDER BY n"
    return [
        {"number": number, "at": at, "actor": actor, "kind": kind, "fingerprint": fingerprint, "seen": seen}
        for number, at, actor, kind, fingerprint, seen in database.run(query, session, after)
    ]


def drop(before: float) -> None:
    database.run("DELETE FROM intents WHERE at < ?", before)
