"""Tasks as text: their table, and one in full."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from fleet import TYPE_CHECKING, Json
from fleet.system import paths, text
from fleet.views.columns import MEDIUM, widest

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
IN_THE_TABLE: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("task", "reason", "dir"), (str,)),
    **dict.fromkeys(("name", "checkout", "target"), (str, type(None))),
    "dropped": (bool,),
}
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
    for field, kinds in IN_THE_TABLE.items():
        if not isinstance(task[field], kinds):
            raise ValueError(f"the task's {field} is of the wrong type")
    whole: TaskRecord = task
    return whole


def is_open(task: TaskRecord) -> bool:
    return task["status"] not in ("landed", "cancelled") and not task["dropped"]


def name_of(task: TaskRecord) -> str:
    return text.line((f"{task['host']}:" if task.get("host") else "") + (task["name"] or task["task"][:8]))


@lru_cache(maxsize=256)
def place_at(folder: str, target: str | None) -> str:
    return text.line(os.path.basename(folder) + (f"→{target}" if target else ""))


def place_of(task: TaskRecord) -> str:
    return place_at(task["checkout"] or task["dir"], task["target"])


def size_text(size: Size | None) -> str:
    return f"{text.counted(size['files'], 'file')} +{size['added']} -{size['removed']}" if size else ""


def mark(status: TaskStatus, colour: bool) -> str:
    glyph, style = LOOKS[status]
    return text.paint(f"{glyph} {status}".ljust(STATUS_CELLS), style, colour)


def in_order(tasks: list[TaskRecord]) -> list[TaskRecord]:
    rank = list(LOOKS).index
    return sorted(tasks, key=lambda task: (task["dropped"], rank(task["status"])))


def summary(tasks: list[TaskRecord], columns: int, colour: bool) -> list[str]:
    counts = Counter(task["status"] for task in tasks)
    parts = [(f"{counts[status]} {status}", style) for status, (_, style) in LOOKS.items() if counts[status]]
    heading = text.counted(len(tasks), "demo task" if tasks[0].get("demo") else "task") + ":"
    return text.tally(heading, parts, columns, colour)


def lines(tasks: list[TaskRecord], columns: int, colour: bool, most: int | None = None) -> Iterator[str]:
    """On a narrow terminal, the reason has a line of its own."""
    shown, stacked = in_order(tasks)[:most], columns < MEDIUM
    names, places = list(map(name_of, shown)), list(map(place_of, shown))
    room = columns - STATUS_CELLS - 1
    name_cells = widest("TASK", names, min(room, max(8, columns // 3)))
    place_cells = widest("PROJECT", set(places), room - name_cells - 1 if stacked else columns // 6)
    why_cells = room - name_cells - place_cells - 2
    place_cell = {place: text.fit(place, place_cells) for place in {"PROJECT", *places}}
    marks = {status: mark(status, colour) for status in LOOKS}

    def row(status: str, name: str, place: str, why: str) -> str:
        line = f"{status} {text.fit(name, name_cells)} {place_cell[place]}"
        return (line if stacked else f"{line} {text.cut(why, why_cells)}").rstrip()

    yield text.paint(row("  STATUS".ljust(STATUS_CELLS), "TASK", "PROJECT", "WHY"), "dim", colour)
    for task, name, place in zip(shown, names, places, strict=True):
        why = text.beginning(task["reason"], columns if stacked else why_cells)
        yield row(marks[task["status"]], name, place, why)
        if stacked and why:
            yield "  " + text.cut(why, columns - 2)
    if len(tasks) > len(shown):
        more = f"· and {len(tasks) - len(shown)} more (fleet tasks lists them)"
        yield text.paint(text.cut(more, columns), "dim", colour)
    yield ""
    yield from summary(tasks, columns, colour)


def page(task: TaskRecord, colour: bool) -> Iterator[str]:
    yield f"{mark(task['status'], colour).rstrip()} {name_of(task)}"
    yield from text.prose(task["reason"]).split("\n")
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
