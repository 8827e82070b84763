"""May this task start, and may it land? docs/architecture.md has the picture of a task's life."""

from __future__ import annotations

from collections import Counter

from fleet import TYPE_CHECKING
from fleet.system import times
from fleet.system.text import counted

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping

    from fleet.model.settings import Settings
    from fleet.model.task import Agenda, Pause, Task, TaskStatus

UNREVIEWED: tuple[TaskStatus, ...] = ("done", "blocked", "failed")
NEXT = "is next"


def become(task: Task, status: TaskStatus, reason: str, now: float, hint: str | None = None) -> Task:
    changed = task["changed"] if status == task["status"] else now
    closed = now if status in ("landed", "cancelled") else task["closed"]
    return {**task, "status": status, "reason": reason, "hint": hint, "changed": changed, "closed": closed}


def forgotten(task: Task, now: float) -> Task:
    """Without its words and its checks, it can neither go on nor land. Its worktree stays."""
    task = task if task["status"] == "landed" else become(task, "cancelled", "", now)
    return {
        **task,
        "terms": {"goal": "(forgotten)"},
        "reason": "forgotten",
        "setup": None,
        "message": None,
        "redo": None,
    }


def is_dropped(task: Task) -> bool:
    return task["closed"] is not None and task["removed"] and task["status"] != "landed"


def is_given_up(task: Task) -> bool:
    """Cancelled or dropped."""
    return task["closed"] is not None and task["status"] != "landed"


def is_unreviewed(task: Task) -> bool:
    return task["status"] in UNREVIEWED and not task["closed"]


def is_stuck(task: Task) -> bool:
    """Whether it goes no further without the person."""
    return task["status"] in ("blocked", "failed") and not task["closed"]


def can_land(task: Task) -> bool:
    return task["status"] in ("done", "blocked") and task["delivered"] is not None


def lands_by_itself(task: Task) -> bool:
    return task["status"] == "done" and task["onto"] is not None and not task["closed"]


def is_under_way(task: Task) -> bool:
    """Whether it keeps its repository's queue from being empty."""
    return not task["closed"] and (task["status"] in ("queued", "running") or can_land(task))


def holds_name(task: Task) -> bool:
    return not task["closed"] and task["status"] != "failed"


def holds_slot(task: Task) -> bool:
    return task["status"] == "running" or task["starter"] is not None


def target_of(task: Task) -> str:
    """The branch that it is cut from, and lands on."""
    return task["onto"] or task["source"] or "HEAD"


def stands_on(task: Task, find: Callable[[str], Task], has_arrived: Callable[[Task], bool]) -> list[Task]:
    """Of the tasks that it comes right after, those of its own repository whose work has yet to arrive."""
    before = map(find, task["after"])
    return [one for one in before if one["repository"] == task["repository"] and not has_arrived(one)]


def needs_person(pause: Pause) -> bool:
    return pause["on"] in ("reading", "login")


def caps(settings: Settings) -> list[int]:
    return [settings["queue.parallel"], settings["queue.max_unreviewed"]]


class Backlog:
    """The unfinished tasks at one moment, with all that they come after."""

    def __init__(
        self,
        tasks: Mapping[str, Task],
        pauses: Mapping[str, Pause],
        checked_out: Collection[str],
        settings: Settings,
        now: float,
    ) -> None:
        """`pauses` are by batch. `checked_out` are the done tasks whose --onto branch is."""
        self.tasks, self.pauses, self.checked_out, self.settings, self.now = tasks, pauses, checked_out, settings, now
        self.open = [task for task in tasks.values() if not task["closed"]]
        self.unreviewed = sum(map(is_unreviewed, self.open))
        self.slots = Counter(task["account"] for task in self.open if holds_slot(task))

    def updated(self, changed: Collection[Task]) -> Backlog:
        tasks = {**self.tasks, **{task["task"]: task for task in changed}}
        return Backlog(tasks, self.pauses, self.checked_out, self.settings, self.now) if changed else self

    def unlanded_before(self, task: Task) -> list[Task]:
        return stands_on(task, self.tasks.__getitem__, lambda one: one["status"] == "landed")

    def why_not_landing(self, task: Task) -> str | None:
        """Of a task that is done."""
        if before := self.unlanded_before(task):
            return f"it lands after {before[0]['name']}, which is {before[0]['status']}"
        if task["task"] in self.checked_out:
            return f"{task['onto']} is checked out, so it does not land by itself"
        return None if task["onto"] else "it waits for you to land it"

    def to_land(self) -> list[Task]:
        ready = [task for task in self.open if lands_by_itself(task) and not self.why_not_landing(task)]
        return sorted(ready, key=lambda task: task["changed"])

    def awaited(self, task: Task) -> str | None:
        """Of the tasks that it comes after. One that is about to land may yet be repaired, so it goes first."""
        for other in (self.tasks[key] for key in task["after"]):
            name, status = other["name"], other["status"]
            if status == "landed":
                continue
            if is_dropped(other):
                return f"waits for {name}, which you dropped"
            if not can_land(other):
                return f"waits for {name}, which {'has failed' if status == 'failed' else f'is {status}'}"
            if task["apart"]:
                return f"waits for {name} to land, as the work that it comes after does not merge"
            if lands_by_itself(other) and not self.why_not_landing(other):
                return f"waits for {name} to land"
        return None

    def why_waiting(self, task: Task) -> str | None:
        """Of a queued task, slots apart. One that has had its start is held back by the quota alone."""
        if not task["session"]:
            if self.now < task["due"]:
                return f"waits until {times.clock(task['due'], self.now)}"
            if why := self.awaited(task):
                return why
            if self.unreviewed >= self.settings["queue.max_unreviewed"]:
                return f"waits for you to review {counted(self.unreviewed, 'task')} (queue.max_unreviewed)"
        pause = self.pauses.get(task["batch"])
        return f"waits, as {pause['reason']}" if pause and (pause["until"] or self.now + 1) > self.now else None

    def in_line(self) -> list[Task]:
        """Repairs and retries first, then by priority and age."""
        queued = [task for task in self.open if task["status"] == "queued" and not task["starter"]]
        return sorted(queued, key=lambda task: (not task["session"], -task["priority"], task["number"]))

    def waits(self) -> dict[str, str]:
        """Why each queued task has not started. NEXT for those that may now."""
        found, slots, most = {}, self.slots.copy(), self.settings["queue.parallel"]
        for task in self.in_line():
            if why := self.why_waiting(task):
                found[task["task"]] = why
            elif slots[task["account"]] >= most:
                found[task["task"]] = f"waits for a slot, as queue.parallel is {most}"
            else:
                found[task["task"]] = NEXT
                slots[task["account"]] += 1
        return found

    def agenda(self) -> Agenda | None:
        queued = self.in_line()
        pauses = [self.pauses[key] for key in {task["batch"] for task in queued} & self.pauses.keys()]
        moments = [*(task["due"] for task in queued), *(pause["until"] or 0 for pause in pauses)]
        at_work = bool(self.slots or self.to_land())
        watched = any(lands_by_itself(task) or task["to_remove"] for task in self.tasks.values())
        every_sweep = at_work or watched or bool(pauses) or NEXT in self.waits().values()
        if not queued and not every_sweep:
            return None
        at = min((moment for moment in moments if moment > self.now), default=None)
        return {"at": at, "every_sweep": every_sweep, "at_work": at_work, "caps": caps(self.settings)}


def needs_look(agenda: Agenda, settings: Settings, now: float) -> bool:
    is_due = agenda["at"] is not None and agenda["at"] <= now
    return agenda["every_sweep"] or is_due or agenda["caps"] != caps(settings)
