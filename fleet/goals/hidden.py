"""Tests that the agent never sees: kept when the goal is bound, and laid over a copy."""

import glob
import os
import shutil
from pathlib import Path

from fleet.goals import trials
from fleet.goals.undo import Undo
from fleet.goals.workspace import Work, Workspace
from fleet.model.goal import Finding
from fleet.model.rules import verdicts
from fleet.store import goals
from fleet.system import files, folders, paths
from fleet.system.errors import FleetError

MOST_BYTES, MOST_FILES = 50 << 20, 10_000


def files_in(folder: str) -> list[str]:
    if not folders.is_open(folder):
        raise FleetError(f"--hidden-tests takes a folder, and {folder} is none")
    found, size = [], 0
    for parent, below, names in os.walk(folder, followlinks=True):
        below[:] = [name for name in below if name != ".git" and name not in files.CACHES]
        for path in filter(os.path.isfile, (f"{parent}/{name}" for name in {*names} - {".git", *files.CACHES})):
            found.append(os.path.relpath(path, folder))
            size += os.path.getsize(path)
            if size > MOST_BYTES or len(found) > MOST_FILES:
                raise FleetError(f"--hidden-tests takes {MOST_FILES:,} files and {MOST_BYTES >> 20} MB at most")
    if not found:
        raise FleetError(f"--hidden-tests got {folder}, which holds no file")
    return found


def keep(session: str, folder: str) -> str:
    """Returns the name of the copy. One that the present goal has stays, until that goal is replaced."""
    copy = f"hidden-{os.urandom(4).hex()}"
    for name in files_in(folder):
        target = f"{goals.folder(session)}/{copy}/{name}"
        paths.private(os.path.dirname(target))
        paths.replace(
            target, Path(folder, name).read_bytes(), 0o700 if os.access(f"{folder}/{name}", os.X_OK) else 0o600
        )
    return copy


def drop_all_but(session: str, copy: str | None) -> None:
    for folder in glob.glob(f"{glob.escape(goals.folder(session))}/hidden-*"):
        if os.path.basename(folder) != copy:
            shutil.rmtree(folder, ignore_errors=True)


def examine(workspace: Workspace, work: Work, undo: Undo | None) -> Finding:
    """`undo` keeps the agent's own tests and configuration from steering these."""
    kept = f"{goals.folder(workspace.session)}/{workspace.goal['hidden_copy']}"
    with trials.copy_of(workspace, work) as copy:
        if undo:
            undo.apply(copy, workspace.objects)
        for name in files_in(kept):
            copy.write(name, Path(kept, name).read_bytes(), os.stat(f"{kept}/{name}").st_mode)
        trial = trials.run_in(copy, workspace)
        if not trial.failure and not trials.are_run(copy, workspace, files_in(kept)):
            return verdicts.finding("hidden tests", "blocked", "no check runs the hidden tests")
    if not trial.failure:
        return verdicts.finding("hidden tests", "done", f"the checks pass with the hidden tests{trial.note()}")
    failed = verdicts.finding("hidden tests", "rejected", "hidden tests fail", trial.failure)
    return trials.in_vain(workspace, work, "hidden tests") or failed
