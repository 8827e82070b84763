"""How one repository's files differ from its last commit."""

import os
import re
from typing import NamedTuple

from fleet.git import checkouts
from fleet.git import commands as git
from fleet.git.memo import Memo, key_of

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


def unwatched(top: str, memo: Memo) -> list[tuple[str, str, str, str]]:
    index = checkouts.git_folder(top) + "/index"
    key = key_of(index) if os.path.exists(index) else None
    if (rows := memo.get(key)) is None:
        rows = "".join(row[0] for row in UNWATCHED.finditer("\0" + git.run(top, "ls-files", "--stage", "-v", "-z")))
    memo.keep(key, rows)
    return UNWATCHED.findall(rows)


def is_sparse(top: str) -> bool:
    return git.lines(top, "config", "--bool", "core.sparseCheckout") == ["true"]


def listed(top: str) -> Status:
    status = Status(None, {}, [], [], {})
    for row in git.run(top, *STATUS).split("\0"):
        if row.startswith("# branch.oid ") and not row.endswith("(initial)"):
            status = status._replace(head=row.split()[2])
        elif row.startswith("1 "):
            fields = row.split(" ", 8)
            status.modes[fields[8]] = fields[5]
        elif row.startswith("u "):
            fields = row.split(" ", 10)
            status.modes[fields[10]] = fields[6]
        elif row.startswith("? "):
            status.untracked.append(row[2:])
        elif row.startswith("! "):
            status.ignored.append(row[2:])
    return status


def of(top: str, memo: Memo) -> Status:
    status, others = listed(top), unwatched(top, memo)
    sparse = any(bit in ("S", "s") for bit, *_ in others) and is_sparse(top)
    for bit, mode, commit, path in others:
        if not bit or mode == SUBMODULE:
            status.submodules[path] = commit
        elif not sparse or os.path.lexists(f"{top}/{path}"):
            status.modes[path] = mode
    return status
