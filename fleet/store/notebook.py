"""One JSON value for each subject and kind. Only the store's own modules use this, and give the values their types."""

from __future__ import annotations

import json

from fleet import TYPE_CHECKING
from fleet.store import database

if TYPE_CHECKING:
    from typing import Any, Literal

    Kind = Literal[
        # Of a session:
        "launched",
        "mode",
        "model",
        "glance",
        "moved_from",
        "starting",
        "started",
        "ended",
        "hidden",
        "presence",
        "run",
        "past_run",
        "ledger",
        "bound",
        "waiter",
        "told",
        "asked",
        # Of an account:
        "quota",
        "pace",
        # Of an environment:
        "sleeper",
        # Of some tasks:
        "batch",
        # Of the machine:
        "agenda",
        "installed",
        "scheduler",
        "sweep",
        "inhibitor",
        "tidied",
        "hooked",
        "probe",
        "notifier",
    ]

MACHINE = ""  # as a subject


def get(subject: str, kind: Kind) -> Any:
    rows = database.run("SELECT value FROM notebook WHERE subject = ? AND kind = ?", subject, kind)
    return database.decoded(rows[0][0]) if rows else None


def every(kind: Kind, condition: str = "1") -> dict[str, Any]:
    """By subject. The condition is SQL, and spares Python the parsing of values that are not wanted."""
    rows = database.run(f"SELECT subject, value FROM notebook WHERE kind = ? AND {condition}", kind)
    return {subject: database.decoded(value) for subject, value in rows}


def put(subject: str, kind: Kind, value: object) -> None:
    """None removes it."""
    if value is None:
        database.run("DELETE FROM notebook WHERE subject = ? AND kind = ?", subject, kind)
    else:
        database.run("REPLACE INTO notebook VALUES (?, ?, ?)", subject, kind, json.dumps(value))
