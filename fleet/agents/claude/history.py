"""Find the transcript files of an account's sessions, without opening them."""

from __future__ import annotations

import os

from fleet import TYPE_CHECKING
from fleet.system.errors import complain

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

NEVER = float("inf")  # as `after`: only the sessions that are asked for by id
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


def written_since(entry: os.DirEntry[str], after: float) -> bool:
    try:
        return entry.stat().st_mtime >= after
    except OSError:
        return False


def in_project(
    folder: str, after: float, ids: Collection[str], owner: Callable[[str], str | None]
) -> tuple[dict[str, Files], list[str]]:
    """As `listing`, for one project's folder."""
    inside = {entry.name: entry for entry in entries(folder)}
    names = [name.removesuffix(".jsonl") for name in inside if name.endswith(".jsonl") and not name.startswith(".")]
    loose: Files = {}
    found: dict[str, Files] = {}

    def files_of(session: str) -> Files:
        files = stamp(inside[session + ".jsonl"])
        return files | subagents(f"{folder}/{session}/subagents") if files and session in inside else files

    for name in names:
        if name.startswith("agent-"):
            loose |= stamp(inside[name + ".jsonl"])
        elif name in ids or (after != NEVER and (name in inside or written_since(inside[name + ".jsonl"], after))):
            files = files_of(name)
            if files and (name in ids or modified(files) >= after):
                found[name] = files
    if loose and (found or modified(loose) >= after):
        owners = {path: owner(path) for path in loose}
        for path, session in owners.items():  # a subagent's work makes its session recent too
            if session and session not in found and session in names and loose[path][0] / 1e9 >= after:
                found[session] = files_of(session)
        for path, session in owners.items():
            if session and found.get(session):
                found[session][path] = loose[path]
    return {session: files for session, files in found.items() if files}, names


def listing(
    account: str, after: float, ids: Collection[str], owner: Callable[[str], str | None]
) -> tuple[dict[str, Files], set[str]]:
    """The files of the sessions that are in `ids` or were written since `after`, and every name seen.

    `owner` says whose an `agent-*.jsonl` is, as older versions kept those beside the sessions.
    """
    found: dict[str, Files] = {}
    names: set[str] = set()
    only_a_few = after == NEVER and len(ids) <= FEW
    for project in entries(account + "/projects"):
        if only_a_few and not any(os.path.exists(f"{project.path}/{session}.jsonl") for session in ids):
            continue
        here, listed = in_project(project.path, after, ids, owner)
        names.update(listed)
        for session, files in here.items():
            if session not in found or modified(files) > modified(found[session]):
                found[session] = files
    return found, names
