"""Permission requests whose hook is waiting for fleet's answer."""

from __future__ import annotations

import json
import os
import time

from fleet import TYPE_CHECKING
from fleet.store import database
from fleet.system import processes

if TYPE_CHECKING:
    from fleet.model.gate import Answer, Call, Request

KEPT_TAKEN = 3600 * 10**6  # microseconds, for whoever still asks whether their answer was taken


def post(session: str, call: Call) -> int:
    """For the hook that calls this. Its number is its time in microseconds.

    A hook can outlast its store. Were numbers counted, it would take the answer to another request in the next one.
    """
    request = json.dumps({**call, "hook": processes.identify(os.getpid())})
    statement = "INSERT INTO gates SELECT max(?, coalesce(max(number), 0) + 1), ?, ?, NULL, 0 FROM gates"
    return database.insert(statement, time.time_ns() // 1000, session, request)


def waiting() -> dict[str, list[Request]]:
    """By session, oldest first."""
    found: dict[str, list[Request]] = {}
    for number, session, value in database.run("SELECT number, session, request FROM gates WHERE answer IS NULL"):
        request: Request = database.decoded(value)
        request["number"] = number
        if processes.lives(request["hook"]):
            found.setdefault(session, []).append(request)
    return found


def answer(number: int, given: Answer) -> bool:
    """Give a request its one answer. False if it has one already, or has gone."""
    with database.Transaction():
        database.run("UPDATE gates SET answer = ? WHERE number = ? AND answer IS NULL", json.dumps(given), number)
        return bool(database.run("SELECT changes()")[0][0])


def is_open(number: int) -> bool:
    return bool(database.run("SELECT 1 FROM gates WHERE number = ? AND answer IS NULL", number))


def take(number: int) -> Answer | None:
    rows = database.run("SELECT answer FROM gates WHERE number = ? AND answer IS NOT NULL", number)
    if not rows:
        return None
    database.run("UPDATE gates SET taken = 1, request = '{}', answer = '{}' WHERE number = ?", number)
    given: Answer = database.decoded(rows[0][0])
    return given


def was_taken(number: int) -> bool:
    return bool(database.run("SELECT 1 FROM gates WHERE number = ? AND taken", number))


def withdraw(number: int) -> None:
    statement = "DELETE FROM gates WHERE (number = ? AND NOT taken) OR (taken AND number < ?)"
    database.run(statement, number, number - KEPT_TAKEN)


def forget(session: str) -> None:
    database.run("DELETE FROM gates WHERE session = ?", session)
