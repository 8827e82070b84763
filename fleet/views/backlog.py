"""Tasks as text: their table, and one in full."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator

from fleet import TYPE_CHECKING, Json
from fleet.system import paths, text

if TYPE_CHECKING:
    from typing import Any

    from fleet.model.task import Size, TaskRecord, TaskStatus
    from fleet.system.text import Style

# In the order of the table.
LOOKS: dict[TaskStatus, tuple[str, Style | None]] = {
    "blocked": ("?", "yellow"),
    "failed": ("✗", "red"),
    "done": ("✓", "green"),
    "running": ("●", "cyan"),
    "queued": ("○", None),
    "landed": ("→", "green"),
    "cancelled": ("·", "dim"),
}
STATUS_CELLS, SHOWN_BESIDE_SESSIONS = 11, 10
BLANK: Json = {
    **dict.fromkeys(("id", "worktree", "branch", "onto", "hint", "commit", "target", "size")),
    **dict.fromkeys(("name", "goal", "reason", "dir", "checkout"), ""),
    **{"after": [], "conflicts_with": [], "needs_you": False, "dropped": False},
}


def is_task(record: Json) -> bool:
    return record.keys() >= {"task", "status"} and "action" not in record


def task_from(record: Json) -> TaskRecord:
    """A filter may have left fields out."""
    if record["status"] not in LOOKS:
        raise ValueError(f"{record['status']!r} is not a task's status")
    task: Any = BLANK | record
    whole: TaskRecord = task
    return whole


def is_open(task: TaskRecord) -> bool:
    return task["status"] not in ("landed", "cancelled") and not task["dropped"]


def name_of(task: TaskRecord) -> str:
    return text.line((f"{task['host']}:" if task.get("host") else "") + (task["name"] or task["task"][:8]))


def place_of(task: TaskRecord) -> str:
    return text.line(
        os.path.basename(task["checkout"] or task["dir"]) + (f"→{task['target']}" if task["target"] else "")
    )


def size_text(size: Size | None) -> str:
    return f"{text.counted(size['files'], 'file')} +{size['added']} -{size['removed']}" if size else ""


def mark(task: TaskRecord, colour: bool) -> str:
    glyph, style = LOOKS[task["status"]]
    return text.paint(f"{glyph} {task['status']}".ljust(STATUS_CELLS), style, colour)


def in_order(tasks: list[TaskRecord]) -> list[TaskRecord]:
    return sorted(tasks, key=lambda task: (task["dropped"], list(LOOKS).index(task["status"])))


def summary(tasks: list[TaskRecord], colour: bool) -> str:
    counts = Counter(task["status"] for task in tasks)
    parts = [
        text.paint(f"{counts[status]} {status}", style, colour)
        for status, (_, style) in LOOKS.items()
        if counts[status]
    ]
    return "  ".join([text.counted(len(tasks), "demo task" if tasks[0].get("demo") else "task") + ":", *parts])


def lines(tasks: list[TaskRecord], columns: int, colour: bool, most: int | None = None) -> Iterator[str]:
    shown = in_order(tasks)[:most]
    name = min(max(8, columns // 3), max(text.width(one) for one in ["TASK", *map(name_of, shown)]))
    place = min(max(7, columns // 6), max(text.width(one) for one in ["PROJECT", *map(place_of, shown)]))

    def rest(*cells: str) -> str:
        line = f"{text.fit(cells[0], name)} {text.fit(cells[1], place)} {cells[2]}"
        return text.fit(line, columns - STATUS_CELLS - 1).rstrip()

    yield text.paint(f"{'  STATUS':<{STATUS_CELLS}} {rest('TASK', 'PROJECT', 'WHY')}", "dim", colour)
    for task in shown:
        yield f"{mark(task, colour)} {rest(name_of(task), place_of(task), text.line(task['reason'][:1000]))}"
    if len(tasks) > len(shown):
        yield text.paint(
            text.fit(f"· and {len(tasks) - len(shown)} more (fleet tasks lists them)", columns).rstrip(), "dim", colour
        )
    yield ""
    yield summary(tasks, colour) if len(summary(tasks, False)) <= columns else text.fit(summary(tasks, False), columns)


def page(task: TaskRecord, colour: bool) -> Iterator[str]:
    yield f"{mark(task, colour).rstrip()} {name_of(task)}"
    yield from text.visible(task["reason"]).split("\n")
    yield ""
    yield text.paint("Goal", "bold", colour)
    yield from (f"  {line}" for line in text.visible(task["goal"]).split("\n"))
    yield ""
    facts = {
        "next": task["hint"],
        "after": ", ".join(task["after"]),
        "change": size_text(task["size"]),
        "conflicts": ", ".join(task["conflicts_with"]),
        "target": task["target"],
        "branch": task["branch"],
        "directory": paths.tilde(task["worktree"] or task["dir"]),
        "task": task["task"],
    }
    yield from (text.paint(label.ljust(10), "dim", colour) + text.line(body) for label, body in facts.items() if body)
