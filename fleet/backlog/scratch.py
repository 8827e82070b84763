"""A worktree for one landing or one trial, and checks in it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from fleet.git import branches, checkouts, worktrees
from fleet.git import commands as git
from fleet.goals import checks, copies, furnishing, sites
from fleet.goals.furnishing import Furnishing
from fleet.model.goal import CheckResult
from fleet.system import paths, processes, programs


def branch_of(path: str) -> str:
    """A commit hook may need one."""
    return f"fleet-scratch-{os.path.basename(path)}"


def remove(checkout: str, path: str) -> None:
    with suppress(programs.Failed):  # first, as the worktree is what tells of both after a kill
        git.run(checkout, "update-ref", "-d", branches.ref(branch_of(path)))
    furnishing.remove(checkout, path)


def remove_abandoned(checkout: str) -> None:
    """Those of processes that were killed."""
    for path in checkouts.linked_worktrees(checkouts.repository(checkout)):
        owner = re.fullmatch(rf"{re.escape(paths.worktrees_dir())}/scratch/(\d+)-\w+", path)
        if owner and not processes.probe(int(owner[1])):
            remove(checkout, path)


def new_path() -> str:
    return f"{paths.worktrees_dir()}/scratch/{os.getpid()}-{os.urandom(3).hex()}"


@contextmanager
def empty_worktree(checkout: str, commit: str, env: Mapping[str, str], path: str | None = None) -> Iterator[str]:
    path = path or new_path()
    try:
        worktrees.add_empty(checkout, path, commit, branch_of(path), env)
        yield path
    finally:
        remove(checkout, path)


@contextmanager
def worktree(checkout: str, commit: str, env: Mapping[str, str], path: str | None = None) -> Iterator[str]:
    with empty_worktree(checkout, commit, env, path) as path:
        worktrees.fill(path, env)
        yield path


def first_failure(furnished: Furnishing, folder: str, commands: list[str], seconds: float) -> CheckResult | None:
    site = sites.of(furnished.worktree, furnished.cwd(folder), commands, furnished.env)
    with checks.turn_in(checkouts.repository(site.top)), copies.with_own_environments(site) as site:
        results = (checks.run(command, site, seconds, lambda: True) for command in commands)
        return next((result for result in results if result["status"] != 0), None)
