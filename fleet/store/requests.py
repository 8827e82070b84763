"""Permission requests whose hook is waiting for fleet's answer."""

import json
import os
import time

from fleet import Json
from fleet.store import database as store
from fleet.system import processes


def post(session: str, tool: str, arguments: Json, agent: str | None) -> int:
    request = {"tool": tool, "input": arguments, "agent": agent, "at": time.time(), "hook": processes.mark(os.getpid())}
    return store.insert("requests", id=session, request=json.dumps(request), taken=False)


def waiting() -> dict[str, list[Json]]:
    """By session, oldest first."""
    found: dict[str, list[Json]] = {}
    for row in store.run("SELECT * FROM requests WHERE answer IS NULL ORDER BY n"):
        if processes.lives((request := json.loads(row["request"]))["hook"]):
            found.setdefault(row["id"], []).append(request | {"n": row["n"]})
    return found


def answer(number: int, decision: Json) -> bool:
    """Give a request its one answer. False if it has one already, or has gone."""
    with store.Transaction():
        store.run("UPDATE requests SET answer = ? WHERE n = ? AND answer IS NULL", json.dumps(decision), number)
        return bool(store.run("SELECT changes()")[0][0])


def take(number: int) -> Json | None:
    rows = store.run("SELECT answer FROM requests WHERE n = ? AND answer IS NOT NULL", number)
    if rows:
        store.run("UPDATE requests SET taken = 1, request = '{}', answer = '{}' WHERE n = ?", number)
    return json.loads(rows[0][0]) if rows else None


def taken(number: int) -> bool:
    return bool(store.run("SELECT 1 FROM requests WHERE n = ? AND taken", number))


def withdraw(number: int) -> None:
    store.run("DELETE FROM requests WHERE (n = ? AND NOT taken) OR (taken AND n < ? - 100)", number, number)
