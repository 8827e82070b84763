"""A checkout's files as a git tree, without touching the repository.

It is the tree that `git add --all` would make, but for caches and installed packages. A submodule or an inner
repository stands in it as its commit while that is all there is to it, and else as its files.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from fleet.git import checkouts, hashes, status
from fleet.git.memo import Memo
from fleet.git.objects import FILE, FOLDER, LINK, PROGRAM, Entry, Objects
from fleet.git.status import ABSENT, SUBMODULE
from fleet.system import files, folders


class Draft(NamedTuple):
    """One repository's files, before they are written as a tree."""

    head: str | None
    edits: dict[str, Entry | None]


class Snapshot(NamedTuple):
    draft: Draft
    untracked: set[str]
    ignored: list[str]


def mode_of(path: str, tracked: str | None) -> str | None:
    """None for what git cannot hold. `tracked` is the mode that git sees, which heeds core.fileMode."""
    if tracked == ABSENT:
        return None
    if os.path.islink(path):
        return LINK
    if not os.path.isfile(path):
        return None
    if tracked in (FILE, PROGRAM):
        return tracked
    return PROGRAM if os.stat(path).st_mode & 0o100 else FILE


def walk(top: str, folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(f"{top}/{folder}"):
        yield from (os.path.relpath(f"{parent}/{name}", top) for name in names if name != ".git")


def submodules(top: str, found: status.Status) -> tuple[list[str], dict[str, Entry | None], list[str]]:
    """Those that have a repository, the entries of the rest, and any files in those, which git does not look at."""
    present, entries, loose = [], dict[str, Entry | None](), []
    for path, commit in found.submodules.items():
        if os.path.exists(f"{top}/{path}/.git"):
            present.append(path)
        elif found.modes.get(path, SUBMODULE) == SUBMODULE:
            inside = list(walk(top, path))
            entries[path] = None if inside else Entry(SUBMODULE, commit)
            loose += inside
    return present, entries, loose


class Checkout:
    def __init__(self, top: str, own_objects: str) -> None:
        self.top, self.objects = top, Objects(top, own_objects)
        self.memo = Memo(f"{own_objects}/info/memo.json")
        self.statuses: dict[str, status.Status] = {}  # the last of each repository
        self.worktrees = checkouts.others(top)

    def entries(self, top: str, tracked_modes: Mapping[str, str | None]) -> dict[str, Entry | None]:
        modes = {path: mode_of(f"{top}/{path}", mode) for path, mode in tracked_modes.items()}
        names = hashes.of(self.objects, self.memo, top, [path for path, mode in modes.items() if mode])
        return {path: Entry(mode, names[path]) if mode else None for path, mode in modes.items()}

    def inner(self, prefix: str, without: Collection[str], whole: Snapshot) -> Entry | None:
        self.objects.borrow_from(f"{self.top}/{prefix}")
        draft = self.draft(prefix, without, whole)
        if draft.edits:
            return Entry(FOLDER, self.write(draft))
        return Entry(SUBMODULE, draft.head) if draft.head else None

    def draft(self, prefix: str, without: Collection[str], whole: Snapshot) -> Draft:
        """Of the repository at `prefix`. Its untracked and ignored paths are added to those of the whole."""
        top = f"{self.top}/{prefix}".rstrip("/")
        found = self.statuses[top] = status.of(top, self.memo, self.statuses.get(top))
        inner, edits, loose = submodules(top, found)
        untracked = [path for path in found.untracked + loose if not files.is_generated(path)]
        inner += [path[:-1] for path in untracked if path.endswith("/") and f"{top}/{path[:-1]}" not in self.worktrees]
        new = [path for path in untracked if not path.endswith("/") and prefix + path not in without]
        edits = self.entries(top, {**found.modes, **dict.fromkeys(new)}) | edits
        edits |= {path: self.inner(f"{prefix}{path}/", without, whole) for path in inner}
        whole.untracked.update(prefix + path for path in new)
        whole.ignored.extend(prefix + path for path in found.ignored)
        return Draft(found.head, edits)

    def snapshot(self, without: Collection[str] = ()) -> Snapshot:
        """`without` are untracked files to leave out."""
        whole = Snapshot(Draft(None, {}), set(), [])
        draft = self.draft("", without, whole)
        self.memo.save()
        return whole._replace(draft=draft)

    def write(self, draft: Draft) -> str:
        return self.objects.patched(draft.head, draft.edits)


def of(cwd: str, own_objects: str) -> Checkout | None:
    """None outside git. What may not be read is an error, as it would look the same."""
    folders.is_open(cwd)
    top = checkouts.root(os.path.realpath(cwd))
    if not top or not folders.is_open(top) or not folders.is_open(checkouts.git_folder(top)):
        return None
    return Checkout(top, own_objects) if os.path.isfile(checkouts.git_folder(top) + "/HEAD") else None
