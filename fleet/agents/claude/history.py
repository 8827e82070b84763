"""Find the transcript files of an account's sessions, without opening them."""

from __future__ import annotations

import os
from functools import partial
from stat import S_ISREG

from fleet import TYPE_CHECKING
from fleet.system import cores
from fleet.system.errors import complain

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

NEVER = float("inf")  # as `after`: only the sessions that are asked for by id
PARALLEL_FROM = 800_000  # bytes of folders, which have room for some ten thousand files
FEW = 8  # ids, for which asking a folder is quicker than listing it
# For each of a session's files, the transcript first: (mtime in ns, size, inode, ctime in ns).
Files = dict[str, tuple[int, int, int, int]]


def entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        complain(f"cannot list {folder}: {error.strerror}")
        return []


def stamp(path: str) -> Files:
    try:
        found = os.stat(path)
    except OSError:  # deleted since the listing, or a dangling link
        return {}
    return {path: (found.st_mtime_ns, found.st_size, found.st_ino, found.st_ctime_ns)} if S_ISREG(found.st_mode) else {}


def subagents(folder: str) -> Files:
    files: Files = {}
    for entry in entries(folder):
        if entry.name.endswith(".jsonl"):
            files |= stamp(entry.path)
        elif entry.is_dir(follow_symlinks=False):
            files |= subagents(entry.path)
    return files


def is_transcript(name: str) -> bool:
    return name.endswith(".jsonl") and not name.startswith((".", "agent-"))


def transcripts(account: str) -> list[str]:
    """The path of each session's main file."""
    found = (entry for project in entries(account + "/projects") for entry in entries(project.path))
    return [entry.path for entry in found if is_transcript(entry.name) and entry.is_file()]


def session_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def all_ids(account: str) -> set[str]:
    return set(map(session_of, transcripts(account)))


def modified(files: Files) -> float:
    return max(files.values())[0] / 1e9


def written_since(folder: int, names: list[str], after: float) -> list[str]:
    """Most of a repeat scan. Nothing short of asking each file shows that an old one has grown."""
    found, stat = [], os.stat
    for name in names:
        try:
            if stat(name, dir_fd=folder).st_mtime >= after:
                found.append(name)
        except OSError:
            continue
    return found


def contents(folder: str, after: float) -> tuple[list[str], list[str]]:
    """The names in a project's folder, and those of them that were written since."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        return [], []
    try:
        names = os.listdir(descriptor)
        return names, [] if after == NEVER else written_since(descriptor, names, after)
    finally:
        os.close(descriptor)


class Wanted:
    """The sessions that are in `ids`, or were written since `after`."""

    def __init__(self, after: float, ids: Collection[str], owner: Callable[[str], str | None]) -> None:
        """`owner` says whose an `agent-*.jsonl` is, as older versions kept those beside the sessions."""
        self.after, self.ids, self.owner = after, ids, owner
        self.names = {f"{session}.jsonl" for session in ids}

    def may_be_in(self, folder: str) -> bool:
        if self.after != NEVER or len(self.names) > FEW:
            return True
        return any(os.path.exists(f"{folder}/{name}") for name in self.names)

    def among(self, folder: str, names: list[str], written: list[str]) -> dict[str, Files]:
        """Of one project. A subagent's work makes its session recent too."""
        uncommon = [name for name in names if name[-6:] != ".jsonl" or name[:6] == "agent-"]
        loose = [f"{folder}/{name}" for name in uncommon if name.endswith(".jsonl")]
        candidates = {*written, *self.names.intersection(names)}
        if self.after != NEVER:
            candidates |= {f"{name}.jsonl" for name in uncommon}
        owned: dict[str | None, Files] = {}
        for path in loose if written or not self.names.isdisjoint(names) else []:
            owned.setdefault(self.owner(path), {}).update(stamp(path))
        found = {}
        for session in {name[:-6] for name in candidates if is_transcript(name)}.union(filter(None, owned)):
            if files := stamp(f"{folder}/{session}.jsonl"):
                if session in uncommon:
                    files |= subagents(f"{folder}/{session}/subagents")
                files |= owned.get(session, {})
                if session in self.ids or modified(files) >= self.after:
                    found[session] = files
        return found


def in_project(folder: str, wanted: Wanted, known: set[str]) -> tuple[dict[str, Files], set[str], str | None]:
    """As `listing`, and what kept the folder from being listed."""
    try:
        names, written = contents(folder, wanted.after)
    except OSError as error:
        return {}, set(), f"cannot list {folder}: {error.strerror}"
    return wanted.among(folder, names, written), known.intersection(names), None


def listing(account: str, wanted: Wanted, known: Collection[str] = ()) -> tuple[dict[str, Files], set[str]]:
    """The files of the wanted sessions, and which of the `known` transcripts are gone."""
    folders = [project.path for project in entries(account + "/projects") if wanted.may_be_in(project.path)]
    sizes = {folder: size_of(folder) for folder in folders}
    unseen = {f"{name}.jsonl" for name in known}
    work = partial(in_project, wanted=wanted, known=set(unseen))
    is_large = sum(sizes.values()) >= PARALLEL_FROM
    found: dict[str, Files] = {}
    for here, seen, fault in cores.spread(work, folders, sizes.__getitem__) if is_large else map(work, folders):
        if fault:
            complain(fault)
        unseen -= seen
        for session, files in here.items():
            if session not in found or modified(files) > modified(found[session]):
                found[session] = files
    return found, set(map(session_of, unseen))
