"""A worktree for one landing or one trial, and checks in it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fleet.git import checkouts, worktrees
from fleet.goals import checks, copies, furnishing, sites
from fleet.goals.furnishing import Furnishing
from fleet.goals.trials import Trial
from fleet.system import paths, processes


def remove_abandoned(checkout: str) -> None:
    """Those of processes that were killed."""
    for path in checkouts.linked_worktrees(checkouts.repository(checkout)):
        owner = re.fullmatch(rf"{re.escape(paths.worktrees_dir())}/scratch/(\d+)-\w+", path)
        if owner and not processes.probe(int(owner[1])):
            furnishing.remove(checkout, path)


@contextmanager
def worktree(checkout: str, commit: str, env: Mapping[str, str]) -> Iterator[str]:
    remove_abandoned(checkout)
    path = f"{paths.worktrees_dir()}/scratch/{os.getpid()}-{os.urandom(3).hex()}"
    try:
        worktrees.add(checkout, path, commit, None, env)
        yield path
    finally:
        furnishing.remove(checkout, path)


def run_checks(furnished: Furnishing, folder: str, commands: list[str], seconds: float) -> Trial:
    """One that fails runs once more."""
    flaky, site = False, sites.of(furnished.worktree, furnished.cwd(folder), commands, furnished.env)
    with checks.turn_in(checkouts.repository(site.top)), copies.with_own_environments(site) as site:
        for command in commands:
            if checks.run(command, site, seconds, lambda: True)["status"] != 0:
                if (second := checks.run(command, site, seconds, lambda: True))["status"] != 0:
                    return Trial(second)
                flaky = True
    return Trial(None, flaky)
