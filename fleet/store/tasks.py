"""Tasks, their batches, and the backlog's agenda."""

from __future__ import annotations

import json

from fleet import TYPE_CHECKING
from fleet.store import database, notebook
from fleet.store.notebook import MACHINE

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from fleet.model.task import Agenda, Batch, Task

LISTED = "IN (SELECT value FROM json_each(?))"


def select(condition: str, *values: object) -> list[Task]:
    rows = database.run(f"SELECT value FROM tasks WHERE {condition} ORDER BY number", *values)
    return [database.decoded(value) for (value,) in rows]


def every() -> list[Task]:
    return select("1")


def unfinished(or_closed_after: float = float("inf")) -> list[Task]:
    """With those whose worktree has yet to be removed."""
    return select("number IN (SELECT number FROM tasks WHERE closed IS NULL OR closed >= ?)", or_closed_after)


def get(task: str) -> Task:
    return select("task = ?", task)[0]


def by_id(ids: Collection[str]) -> dict[str, Task]:
    return {one["task"]: one for one in select(f"task {LISTED}", json.dumps(list(ids)))} if ids else {}


def of_sessions(sessions: Collection[str]) -> list[Task]:
    return select(f"session {LISTED}", json.dumps(list(sessions)))


def named(name: str) -> list[Task]:
    return select("json_extract(value, '$.name') = ?", name)


def starting_with(prefix: str) -> list[Task]:
    return select("task >= ? AND task < ?", prefix, prefix + "~")


def from_items(items: Collection[str]) -> list[Task]:
    return select(f"json_extract(value, '$.item') {LISTED}", json.dumps(list(items)))


def may_return_to(path: str) -> bool:
    """Whether a task has its worktree there, or could need it there again."""
    gone_for_good = "json_extract(value, '$.status') = 'landed' AND json_extract(value, '$.removed')"
    return bool(select(f"json_extract(value, '$.worktree.path') = ? AND NOT ({gone_for_good})", path))


def put(task: Task) -> None:
    """Whatever has changed, the next sweep looks at the backlog."""
    closed = None if task["to_remove"] else task["closed"]
    with database.Transaction():
        row = task["number"], task["task"], task["session"], closed, json.dumps(task)
        database.run("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?)", *row)
        put_agenda({"at": None, "every_sweep": True, "at_work": True, "caps": []})


def add(task: Task) -> Task:
    """Returns it with its number."""
    with database.Transaction():
        task = {**task, "number": database.insert("INSERT INTO tasks (task) VALUES (?)", task["task"])}
        put(task)
    return task


def update(task: str, change: Callable[[Task], Task]) -> Task:
    with database.Transaction():
        old = get(task)
        new = change(old)
        if new != old:
            put(new)
    return new


def batch(key: str) -> Batch | None:
    found: Batch | None = notebook.get(key, "batch")
    return found


def put_batch(key: str, value: Batch) -> None:
    notebook.put(key, "batch", value)


def agenda() -> Agenda | None:
    found: Agenda | None = notebook.get(MACHINE, "agenda")
    return found


def put_agenda(value: Agenda | None) -> None:
    notebook.put(MACHINE, "agenda", value)
