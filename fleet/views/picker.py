"""The picker's rows and preview, and what it remembers between two runs of its helper.

fzf keeps the cursor's position through a reload, not its row, and drops its marks. So the rows keep
their order in a private temporary folder, new ones are appended, and the marks are ours.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal

from fleet.agents.claude import demo
from fleet.backlog import demo as demo_backlog
from fleet.backlog import overview
from fleet.model.event import Result
from fleet.model.rules import state
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.model.task import TaskRecord
from fleet.sessions import everywhere, piped
from fleet.system import paths, text
from fleet.views import backlog, detail, table

# Each has a file of its own, as fzf runs several helpers at once.
Memory = Literal["rows", "tasks", "order", "marks", "seen", "said"]
TASK = "task-"  # how the key of a task's row begins
MOST_TASKS = 50


def task_parts(task: TaskRecord, layout: table.Layout) -> list[str]:
    glyph, style = backlog.LOOKS[task["status"]]
    return layout.cells(
        (text.fit(f"{glyph} {task['status']}", table.STATE_CELLS), style),
        (text.fit(backlog.name_of(task), layout.name), "bold"),
        (text.fit(backlog.place_of(task), layout.place), None),
        (f"task: {text.line(task['reason'][:1000])}", None),
    )


def is_demo(folder: str) -> bool:
    return os.path.exists(f"{folder}/demo")


class Picker:
    def __init__(self, folder: str, settings: Settings) -> None:
        self.folder, self.settings, self.demo = folder, settings, is_demo(folder)
        self.colour = not os.environ.get("NO_COLOR")

    def load(self, name: Memory) -> Any:
        with suppress(FileNotFoundError), open(f"{self.folder}/{name}.json") as file:
            return json.load(file)
        return None

    def save(self, name: Memory, value: object) -> None:
        paths.replace(f"{self.folder}/{name}.json", json.dumps(value).encode(), durable=False)

    def shown(self) -> dict[str, Session]:
        """As the rows last showed them, in their order."""
        return self.load("rows") or {}

    def shown_tasks(self) -> dict[str, TaskRecord]:
        return self.load("tasks") or {}

    def tasks(self, known: dict[str, TaskRecord]) -> dict[str, TaskRecord]:
        """Those that wait, as one that runs has its session's row. One that has had a row keeps it."""
        found = demo_backlog.records(time.time()) if self.demo else overview.recent_tasks(self.settings, bool(known))
        now = {TASK + task["task"]: task for task in backlog.in_order(list(found))}
        waiting = [key for key, task in now.items() if backlog.is_open(task) and task["status"] != "running"]
        return {key: now[key] for key in [*known, *waiting[:MOST_TASKS]] if key in now}

    def marks(self) -> set[str]:
        return set(self.load("marks") or [])

    def sessions(self, known: dict[str, Session] | None = None) -> dict[str, Session]:
        """The fleet or, of the sessions that were known, how they are now."""
        found: Iterable[Session]
        if self.demo:
            found = [
                piped.session_from(one) for one in demo.records(time.time()) if known is None or one["id"] in known
            ]
        elif known is None:
            found = everywhere.recent(self.settings)
        else:
            found = everywhere.refreshed(self.settings, known).values()
        return {one["id"]: state.add(one, self.settings, time.time()) for one in found}

    def rows(self, columns: int, sort: bool) -> Iterator[str]:
        """Three header lines, then one row per session: its id and three fields to show, between tabs."""
        listed, old, marks, now = self.sessions(), {} if sort else self.shown(), self.marks(), time.time()
        sessions = self.sessions({key: one for key, one in old.items() if key not in listed}) | listed
        rows = {key: table.row(one, self.settings, now) for key, one in sessions.items()}
        tasks = self.tasks({} if sort else self.shown_tasks())
        places = [key for key in ([] if sort else self.load("order") or []) if key in old or key in tasks]
        order = list(dict.fromkeys([*places, *sorted(rows, key=lambda key: table.order(rows[key])), *tasks]))
        self.save("rows", {key: sessions[key] for key in order if key in sessions})
        self.save("tasks", tasks)
        self.save("order", order)
        layout = table.Layout(
            list(rows.values()),
            columns - 4,
            self.colour,
            [backlog.name_of(one) for one in tasks.values()],
            list(map(backlog.place_of, tasks.values())),
        )
        yield "\t" + (self.load("said") or "")
        yield "\t" + " ".join(layout.summary(list(rows.values())))
        yield "\t " + layout.header()
        for key in order:
            first, name, place, *rest = layout.parts(rows[key]) if key in rows else task_parts(tasks[key], layout)
            mark, between = "*" if key in marks else " ", layout.gap[1:] + "\t"
            yield f"{key}\t{mark}" + between.join([first, name + layout.gap + place, layout.gap.join(rest)])

    def preview(self, key: str, lines: int, columns: int) -> Iterator[str]:
        """The session's page. A request that fits on it counts as seen."""
        shown = self.shown()
        if task := self.shown_tasks().get(key):
            yield from backlog.page(task, self.colour)
        if key not in shown:
            return
        session = self.sessions({key: shown[key]})[key]
        yield from detail.page(session, self.colour)
        height = sum(1 + text.width(line.expandtabs()) // max(1, columns - 2) for line in detail.top(session, False))
        gate = session["gate"]
        self.save("seen", [key, gate["id"]] if gate and height <= lines else None)

    def mark(self, key: str) -> None:
        self.save("marks", list(self.marks() ^ {key}))

    def chosen_keys(self, key: str) -> set[str]:
        """The marked rows, else the one under the cursor."""
        return self.marks() & {*self.shown(), *self.shown_tasks()} or {key}

    def chosen(self, key: str) -> list[Session]:
        keys = self.chosen_keys(key)
        return [session for session in self.shown().values() if session["id"] in keys]

    def chosen_tasks(self, key: str) -> list[TaskRecord]:
        keys = self.chosen_keys(key)
        return [task for row, task in self.shown_tasks().items() if row in keys]

    def unseen(self, sessions: list[Session]) -> Iterator[str]:
        """The whole of each request that the preview has not shown, and of each question."""
        for session in sessions:
            gate = session["gate"]
            if gate and (gate["kind"] == "question" or self.load("seen") != [session["id"], gate["id"]]):
                yield from detail.top(session, False)
                yield ""

    def say(self, said: str, ok: bool) -> None:
        """In the header."""
        self.save("said", text.paint(text.line(said), "green" if ok else "red", self.colour))
        self.save("marks", [])

    def tell(self, results: list[Result]) -> None:
        """The worst of an action's results. Rows that the person hid go."""
        shown, worst = self.shown(), min(results, key=lambda result: result["ok"])
        words = [text.tick(worst["ok"], colour=False)]
        if len(results) > 1:
            words.insert(0, f"{sum(result['ok'] for result in results)} of {len(results)} done.")
        if "name" in worst:
            words.append(worst["name"] + ":")
        elif worst["id"] in shown:
            words.append(table.name_of(shown[worst["id"]]) + ":")
        self.say(" ".join([*words, worst["detail"]]), worst["ok"])
        hidden = {result["id"] for result in results if result["ok"] and result["action"] == "hide"}
        self.save("rows", {key: one for key, one in shown.items() if key not in hidden})
