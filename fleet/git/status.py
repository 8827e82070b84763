"""How one repository's files differ from its last commit."""

import os
import re
from typing import NamedTuple

from fleet.git import checkouts
from fleet.git import commands as git

STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all"]
STATUS += ["--ignored=matching", "--ignore-submodules=dirty"]
ABSENT, SUBMODULE = "000000", "160000"
# In the index: a submodule, or a file with a bit that keeps `git status` from looking at it.
UNWATCHED = re.compile(rf"\0(?:([a-zS]) (\d+)|. {SUBMODULE}) (\w+) \d\t([^\0]*)")


class Status(NamedTuple):
    head: str | None
    modes: dict[str, str]  # of each tracked path that may differ, as it is on disk
    untracked: list[str]  # an inner repository ends in a slash
    ignored: list[str]  # and so does a folder that is ignored as a whole
    submodules: dict[str, str]  # the commit that the index has for each


class Repository:
    def __init__(self, top: str) -> None:
        self.top = top
        self.index_seen: int | None = None
        self.unwatched: list[tuple[str, str, str, str]] = []

    def read_index(self) -> None:
        index = checkouts.git_folder(self.top) + "/index"
        changed = os.stat(index).st_ctime_ns if os.path.exists(index) else None
        if changed != self.index_seen:
            self.unwatched = UNWATCHED.findall("\0" + git.run(self.top, "ls-files", "--stage", "-v", "-z"))
            self.index_seen = changed

    def is_sparse(self) -> bool:
        return git.lines(self.top, "config", "--bool", "core.sparseCheckout") == ["true"]

    def status(self) -> Status:
        head, modes, untracked, ignored, submodules = None, {}, [], [], {}
        for row in git.run(self.top, *STATUS).split("\0"):
            if row.startswith("# branch.oid ") and not row.endswith("(initial)"):
                head = row.split()[2]
            elif row.startswith("1 "):
                fields = row.split(" ", 8)
                modes[fields[8]] = fields[5]
            elif row.startswith("u "):
                fields = row.split(" ", 10)
                modes[fields[10]] = fields[6]
            elif row.startswith("? "):
                untracked.append(row[2:])
            elif row.startswith("! "):
                ignored.append(row[2:])
        self.read_index()
        sparse = any(bit in ("S", "s") for bit, *_ in self.unwatched) and self.is_sparse()
        for bit, mode, commit, path in self.unwatched:
            if not bit or mode == SUBMODULE:
                submodules[path] = commit
            elif not sparse or os.path.lexists(f"{self.top}/{path}"):
                modes[path] = mode
        return Status(head, modes, untracked, ignored, submodules)
