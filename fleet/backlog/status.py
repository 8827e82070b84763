"""Change a task's status, with what follows from it: an event, and word to the person."""

import time
from contextlib import AbstractContextManager

from fleet.actions import notify
from fleet.backlog import naming
from fleet.model import hints
from fleet.model.event import Actor, News
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Task, TaskStatus
from fleet.store import database, events, tasks
from fleet.system import locks, secrets

KEPT_REASON = 2000  # characters


def turn_with(task: Task, seconds: float = 90) -> AbstractContextManager[None]:
    """Held for whatever changes a task's worktree, or its status once it has a session."""
    return locks.held(f"task-{task['task']}", seconds)


def shortened(reason: str) -> str:
    """Its start says what failed, and its end why."""
    return reason if len(reason) <= KEPT_REASON else f"{reason[:300]} … {reason[303 - KEPT_REASON :]}"


def put(task: Task, status: TaskStatus, reason: str, hint: str | None = None, actor: Actor = "auto") -> Task:
    task = rules.become(task, status, shortened(secrets.mask(reason)), time.time(), hint)
    with database.Transaction():
        tasks.put(task)
        fine = status not in ("blocked", "failed")
        events.log(task["session"], actor, "task", f"{task['name']}: {status}: {task['reason']}".rstrip(": "), fine)
    return task


def tell(task: Task, settings: Settings) -> None:
    """If it now waits for the person."""
    status, hint = task["status"], task["hint"]
    if status == "done" and not task["onto"]:
        hint = hints.LAND
    elif status != "blocked" and status != "failed":
        return
    detail = f"The task {'has failed' if status == 'failed' else f'is {status}'}: {secrets.excerpt(task['reason'])}"
    news: News = {"kind": status, "key": f"{task['task']}:{task['changed']}", "detail": detail.rstrip(".") + "."}
    notify.once(settings, task["session"], task["name"], news, naming.filled(hint, task))
