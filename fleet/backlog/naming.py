"""Which task a word stands for, and which word for a task."""

import shlex

from fleet.model.task import Task
from fleet.sessions import handles
from fleet.store import tasks
from fleet.system.errors import FleetError


def newest(named: list[Task]) -> Task:
    """A finished task's name can be used again."""
    return max(named, key=lambda task: (not task["closed"], task["number"]))


def find(word: str) -> Task | None:
    """By its name, the start of its id, or the id of its session."""
    if named := tasks.named(word):
        return newest(named)
    found = tasks.starting_with(word.lower()) if len(word) >= handles.SHORTEST_PREFIX else []
    if len(found) > 1:
        raise FleetError(f"{word!r} matches {len(found)} tasks; give more of the id", "fleet-tasks --all")
    return next(iter(found or tasks.of_sessions([word])), None)


def handle_of(task: Task) -> str:
    """For a command to paste."""
    return shlex.quote(task["name"]) if newest(tasks.named(task["name"]))["task"] == task["task"] else task["task"][:8]


def filled(hint: str | None, task: Task) -> str | None:
    """A stored hint has TASK in place of the name, which may since have passed to another."""
    return hint.replace(" TASK", f" {handle_of(task)}", 1) if hint and " TASK" in hint else hint
