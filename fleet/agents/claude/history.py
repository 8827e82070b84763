"""Find the transcript files of an account's sessions, without opening them."""

from __future__ import annotations

import os

from fleet import TYPE_CHECKING
from fleet.system.errors import complain

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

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


def stamp(entry: os.DirEntry[str]) -> Files:
    try:
        stat = entry.stat()
    except OSError:  # deleted since the listing, or a dangling link
        return {}
    return {entry.path: (stat.st_mtime_ns, stat.st_size, stat.st_ino, stat.st_ctime_ns)} if entry.is_file() else {}


def subagents(folder: str) -> Files:
    files: Files = {}
    for entry in entries(folder):
        if entry.name.endswith(".jsonl"):
            files |= stamp(entry)
        elif entry.is_dir(follow_symlinks=False):
            files |= subagents(entry.path)
    return files


def all_ids(account: str) -> set[str]:
    names = (entry.name for project in entries(account + "/projects") for entry in entries(project.path))
    return {name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl")}


def modified(files: Files) -> float:
    return max(files.values())[0] / 1e9


def listing(
    account: str, after: float, ids: Collection[str], owner: Callable[[str], str | None]
) -> tuple[dict[str, Files], set[str]]:
    """The files of the sessions that are in `ids` or were written since `after`, and every name seen.

    `owner` says whose an `agent-*.jsonl` is, as older versions kept those beside the sessions.
    """
    found: dict[str, Files] = {}
    names: set[str] = set()
    only_ids = after == float("inf")
    for project in entries(account + "/projects"):
        if only_ids and not any(os.path.exists(f"{project.path}/{session}.jsonl") for session in ids):
            continue
        inside = {entry.name: entry for entry in entries(project.path)}
        here: dict[str, Files] = {}
        loose: Files = {}
        for name, entry in inside.items():
            if not name.endswith(".jsonl") or name.startswith("."):
                continue
            session = name[:-6]
            names.add(session)
            if name.startswith("agent-"):
                loose |= stamp(entry)
            elif (not only_ids or session in ids) and (files := stamp(entry)):
                if session in inside:
                    files |= subagents(f"{project.path}/{session}/subagents")
                here[session] = files
        wanted = {session for session, files in here.items() if session in ids or modified(files) >= after}
        if loose and (wanted or modified(loose) >= after):
            for path, mark in loose.items():
                if (parent := owner(path)) in here:
                    here[parent][path] = mark
                    if mark[0] / 1e9 >= after:
                        wanted.add(parent)
        for session in wanted:
            if session not in found or modified(here[session]) > modified(found[session]):
                found[session] = here[session]
    return found, names
