"""The picker's rows, and the page that its preview shows for each."""

import os
from collections.abc import Iterable

from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.model.task import TaskRecord
from fleet.system import paths, text
from fleet.system.errors import FleetError
from fleet.views import backlog, detail, table
from fleet.views.layout import Layout
from fleet.views.picker import Picker

MOST_TASKS = 50
MARGIN = 4  # cells for fzf's pointer and scroll bar, and for a mark


class Board:
    """Rows keep their places and new ones are appended, so that the cursor stays on its row."""

    def __init__(self, picker: Picker, settings: Settings) -> None:
        self.picker, self.settings = picker, settings
        self.colour = not os.environ.get("NO_COLOR")
        self.numbers: dict[str, str] = {}
        self.order: list[str] = []
        self.sessions: dict[str, Session] = {}
        self.tasks: dict[str, TaskRecord] = {}
        self.rows: dict[str, str] = {}  # as they are shown
        self.paged: dict[str, object] = {}  # what each page was made from
        self.pages: dict[str, str] = {}
        os.mkdir(f"{picker.folder}/pages")

    def key(self, name: str) -> str:
        """A number, which is safe as a file's name and in a command."""
        return self.numbers.setdefault(name, str(len(self.numbers)))

    def take(self, sessions: dict[str, Session], tasks: list[TaskRecord]) -> None:
        """A task has a row while it waits, as one that runs has its session's. One that has had a row keeps it."""
        by_row = {self.key(session): one for session, one in sessions.items()}
        if by_row != self.sessions:
            self.picker.save("sessions", by_row)
        every = {self.key(f"task {task['task']}"): task for task in backlog.in_order(tasks)}
        waiting = [key for key, task in every.items() if backlog.is_open(task) and task["status"] != "running"]
        kept = {key: every[key] for key in [*self.order, *waiting[:MOST_TASKS]] if key in every}
        if kept != self.tasks:
            self.picker.save("tasks", kept)
        self.sessions, self.tasks = by_row, kept

    def heading(self, layout: Layout, rows: list[table.Row], trouble: str) -> list[str]:
        """Always three lines. A host's trouble, or a refusal that needs two, takes the place of the counts."""
        said, ok = self.picker.load("said") or ("", True)
        told = text.wrap(said, layout.columns, 1 if ok else 2) or [""]
        painted = [text.paint(line, "green" if ok else "red", self.colour) for line in told]
        warning = trouble and text.paint(text.cut(f"✗ {text.line(trouble)}", layout.columns), "red", self.colour)
        return [*painted, warning or " ".join(layout.summary(rows))][:2] + [" " + layout.header()]

    def draw(self, columns: int, now: float, trouble: str) -> str:
        """fzf's input: each line is a key, a tab and what it shows."""
        rows = {key: table.row(one, self.settings, now) for key, one in self.sessions.items()}
        places = [key for key in self.order if key in rows or key in self.tasks]
        self.order = list(dict.fromkeys([*places, *sorted(rows, key=lambda key: table.order(rows[key])), *self.tasks]))
        names = [backlog.name_of(task) for task in self.tasks.values()]
        projects = [backlog.place_of(task) for task in self.tasks.values()]
        layout = Layout(list(rows.values()), columns - MARGIN, self.colour, names, projects)
        marks = self.picker.marks()
        self.rows = {}
        for key in self.order:
            parts = layout.parts(rows[key]) if key in rows else layout.task(self.tasks[key])
            self.rows[key] = ("*" if key in marks else " ") + layout.gap.join(parts)
        heading = [f"\t{line}\n" for line in self.heading(layout, list(rows.values()), trouble)]
        return "".join([*heading, *(f"{key}\t{row}\n" for key, row in self.rows.items())])

    def page(self, key: str) -> Iterable[str]:
        """After a line with the id of the request that it shows."""
        if key in self.tasks:
            return ["", *backlog.page(self.tasks[key], self.colour)]
        session = self.sessions[key]
        gate = text.line(str(session["gate"]["id"])) if session["gate"] else ""
        try:
            return [gate, *detail.page(session, self.colour)]
        except FleetError as error:  # a broken store must not keep the person from stopping a session
            return [gate, *detail.top(session, self.colour), text.line(str(error))]

    def write_pages(self, previewed: str | None) -> bool:
        """Of the rows that have changed, and of the one that is previewed. True if that one's has changed."""
        before = self.pages.get(previewed or "")
        for key, row in self.rows.items():
            source = self.sessions.get(key) or self.tasks[key], row
            if source == self.paged.get(key) and key != previewed:
                continue
            self.paged[key], page = source, "".join(f"{line}\n" for line in self.page(key))
            if page != self.pages.get(key):
                self.pages[key] = page
                paths.replace(f"{self.picker.folder}/pages/{key}", page.encode(errors="replace"), durable=False)
        return self.pages.get(previewed or "") != before
