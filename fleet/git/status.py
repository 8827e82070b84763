"""How one repository's files differ from its last commit."""

import itertools
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fleet.git import checkouts
from fleet.git import commands as git
from fleet.git.memo import SETTLED, Memo, key_of
from fleet.system import files

STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
STATUS += ["--ignore-submodules=dirty"]
ABSENT, SUBMODULE = "000000", "160000"
# In the index: a submodule, or a file with a bit that keeps `git status` from looking at it.
UNWATCHED = re.compile(rf"\0(?:([a-zS]) (\d+)|. {SUBMODULE}) (\w+) \d\t([^\0]*)")


class Status(NamedTuple):
    at: float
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


def folders_in(folder: str, without: set[str]) -> Iterator[str]:
    """With itself. One that has two links holds no folder, and need not be read."""
    yield folder
    if os.lstat(folder).st_nlink != 2:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False) and entry.name != ".git" and entry.path not in without:
                yield from folders_in(entry.path, without)


def has_same_untracked(top: str, earlier: Status) -> bool:
    """A new or removed name changes its folder's time, which is much quicker to see than the names."""
    rules = [f"{top}/{path}" for path in git_ignore_files(earlier)]
    ignored = {f"{top}/{path}".rstrip("/") for path in earlier.ignored}
    watched = itertools.chain([checkouts.git_folder(top) + "/index"], rules, folders_in(top, ignored))
    with suppress(OSError):
        return all(os.lstat(path).st_ctime < earlier.at - SETTLED for path in watched)
    return False


def git_ignore_files(status: Status) -> set[str]:
    return {path for path in [*status.modes, *status.untracked] if path.endswith(".gitignore")}


def listed(top: str, *options: str) -> Status:
    status = Status(time.time(), None, {}, [], [], {})
    for row in git.run(top, *STATUS, *options).split("\0"):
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


def listed_after(top: str, earlier: Status | None) -> Status:
    if earlier and has_same_untracked(top, earlier):
        status = listed(top, "--untracked-files=no")._replace(untracked=earlier.untracked, ignored=earlier.ignored)
        if git_ignore_files(status) == git_ignore_files(earlier):
            return status
    return listed(top, "--untracked-files=all", "--ignored=matching")


def of(top: str, memo: Memo, earlier: Status | None) -> Status:
    status, others = listed_after(top, earlier), unwatched(top, memo)
    sparse = any(bit in ("S", "s") for bit, *_ in others) and is_sparse(top)
    for bit, mode, commit, path in others:
        if not bit or mode == SUBMODULE:
            status.submodules[path] = commit
        elif not sparse or os.path.lexists(f"{top}/{path}"):
            status.modes[path] = mode
    return status


def uncommitted(top: str) -> list[str]:
    """The changed and the new files, for a person to read: a new folder is one name, and what tools make is none."""
    found = listed(top, "--untracked-files=normal")
    return [name for name in [*found.modes, *found.untracked] if not files.is_generated(name)]
