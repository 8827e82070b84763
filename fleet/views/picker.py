"""What the picker's processes tell each other, through files in a private temporary folder.

One process feeds fzf with rows and pages. Each key starts another, which acts on what was shown.
fzf keeps the cursor's position through a reload, not its row, and drops its marks. So the marks are ours.
"""

import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from fleet.model.event import Result
from fleet.model.session import Session
from fleet.model.task import TaskRecord
from fleet.system import paths, text
from fleet.views import detail, table

# Each has a file of its own, as they have different writers.
Memory = Literal["sessions", "tasks", "slipped", "acting", "marks", "said", "hidden", "sort"]
FROM_KEYS: tuple[Memory, ...] = ("marks", "said", "hidden", "sort")
EFFECT = 2  # seconds after an action in which its row may leave by it
REACTION = 1  # seconds in which a key can be meant for a request that has just left the preview


class Cursor(NamedTuple):
    """What the preview last showed. Its command, in fleet-pick, writes this."""

    row: str
    gate: str  # the id of the request on that page
    lines: int
    columns: int
    query: str


class Picker:
    def __init__(self, folder: str) -> None:
        self.folder, self.demo = folder, os.path.exists(f"{folder}/demo")

    def file(self, name: Memory) -> str:
        return f"{self.folder}/{name}.json"

    def load(self, name: Memory) -> Any:
        with suppress(FileNotFoundError), open(self.file(name)) as file:
            return json.loads(file.read() or "null")
        return None

    def save(self, name: Memory, value: object) -> None:
        paths.replace(self.file(name), json.dumps(value).encode(), durable=False)

    def cursor(self) -> Cursor | None:
        """None while it is being written, too."""
        with suppress(FileNotFoundError, ValueError), open(f"{self.folder}/cursor", errors="replace") as file:
            row, gate, lines, columns, query, _ = file.read().split("\n")
            return Cursor(row, gate, int(lines), int(columns), query)
        return None

    def shown(self) -> dict[str, Session]:
        """By row."""
        return self.load("sessions") or {}

    def shown_tasks(self) -> dict[str, TaskRecord]:
        return self.load("tasks") or {}

    def marks(self) -> set[str]:
        return set(self.load("marks") or [])

    def mark(self, row: str) -> None:
        self.save("marks", list(self.marks() ^ {row}))

    def chosen_rows(self, row: str) -> set[str]:
        """The marked rows, else the one under the cursor."""
        return self.marks() & {*self.shown(), *self.shown_tasks()} or {row}

    def chosen(self, row: str) -> list[Session]:
        rows = self.chosen_rows(row)
        return [session for key, session in self.shown().items() if key in rows]

    def chosen_tasks(self, row: str) -> list[TaskRecord]:
        rows = self.chosen_rows(row)
        return [task for key, task in self.shown_tasks().items() if key in rows]

    def takes_key(self, row: str) -> bool:
        """Not the first on a row that has slipped under the cursor, as the person may mean the one that was there."""
        slipped = row and self.load("slipped") == row and not self.marks()
        self.save("slipped", None)
        if slipped:
            self.say("✗ The rows have moved under the cursor. Press again if you mean this one.", ok=False)
        return not slipped

    @contextmanager
    def acting_on(self, row: str) -> Iterator[None]:
        self.save("acting", [row, math.inf])
        try:
            yield
        finally:
            self.save("acting", [row, time.time() + EFFECT])

    def is_acted_on(self, row: str) -> bool:
        acting, until = self.load("acting") or (None, 0)
        return row == acting and time.time() < until

    def has_just_swapped(self) -> bool:
        """Whether the preview has lost a request while the cursor stood still. Its command touches this file."""
        with suppress(FileNotFoundError):
            return time.time() < os.path.getmtime(f"{self.folder}/swapped") + REACTION
        return False

    def is_previewed(self, session: Session) -> bool:
        """Whether the preview shows the whole of its request."""
        cursor, gate = self.cursor(), session["gate"]
        if not cursor or not gate or cursor.gate != gate["id"] or self.has_just_swapped():
            return False
        room = max(1, cursor.columns - 2)
        return sum(1 + text.width(line.expandtabs()) // room for line in detail.top(session, False)) <= cursor.lines

    def unseen(self, sessions: list[Session]) -> Iterator[str]:
        """The whole of each request that the preview has not shown, and of each question."""
        for session in sessions:
            gate = session["gate"]
            if gate and (gate["kind"] == "question" or not self.is_previewed(session)):
                yield from detail.top(session, False)
                yield ""

    def say(self, said: str, ok: bool) -> None:
        """In the header."""
        self.save("marks", [])
        self.save("said", [text.line(said), ok])

    def tell(self, results: list[Result]) -> None:
        """The worst of an action's results. Rows that the person hid go."""
        names = {session["id"]: table.name_of(session) for session in self.shown().values()}
        worst = min(results, key=lambda result: result["ok"])
        words = [text.tick(worst["ok"], colour=False)]
        if len(results) > 1:
            words.insert(0, f"{sum(result['ok'] for result in results)} of {len(results)} done.")
        if name := worst.get("name") or names.get(worst["id"] or ""):
            words.append(name + ":")
        if hidden := [result["id"] for result in results if result["ok"] and result["action"] == "hide"]:
            self.save("hidden", [*(self.load("hidden") or []), *hidden])
        self.say(" ".join([*words, worst["detail"]]), worst["ok"])
