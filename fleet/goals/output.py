"""The untracked files that a goal's checks write, which are not the agent's work."""

import math
import os

from fleet.git.tree import Snapshot
from fleet.model.goal import Goal
from fleet.system import files


class Output:
    def __init__(self, goal: Goal, top: str) -> None:
        self.top = top
        self.made = dict(goal["by_checks"])
        self.rewritten = set(goal["rewritten"])
        self.checks_began = math.inf

    def untouched(self) -> set[str]:
        """What the checks made, and is still as they left it. No tree holds that."""
        return {os.path.relpath(path, self.top) for path, digest in self.made.items() if files.digest(path) == digest}

    def has(self, name: str) -> bool:
        """Whether a change of this file is no news, as of a log. One of code always is."""
        path = f"{self.top}/{name}"
        return (path in self.made or path in self.rewritten) and not files.is_code(name)

    def note_made(self, names: set[str]) -> None:
        self.made |= {f"{self.top}/{name}": files.digest(f"{self.top}/{name}") for name in names}

    def stamps(self, snapshot: Snapshot) -> dict[str, int | None]:
        return {name: files.changed_at(f"{self.top}/{name}") for name in snapshot.untracked}

    def note(self, before: dict[str, int | None], after: Snapshot) -> bool:
        """From the stamps before a run of the checks. Returns whether they made a file that `after` holds."""
        written = {name for name, stamp in self.stamps(after).items() if stamp != before.get(name)}
        made = {name for name in written if name not in before or f"{self.top}/{name}" in self.made}
        self.note_made(made)
        self.rewritten |= {f"{self.top}/{name}" for name in written - made}
        return bool(made)
