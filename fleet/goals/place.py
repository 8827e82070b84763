"""Where a goal is judged. It follows its session into a worktree of the same repository and back, and no further."""

import os

from fleet.agents.claude import worktrees
from fleet.git import checkouts
from fleet.model.goal import Goal
from fleet.system import folders, paths
from fleet.system.errors import FleetError


def of(goal: Goal, cwd: str | None) -> str:
    """For a session that works in `cwd` now."""
    bound = os.path.realpath(goal["cwd"])
    is_there = folders.is_open(bound)
    if not cwd or cwd == goal["cwd"]:
        return bound
    cwd = os.path.realpath(cwd)
    folders.is_open(cwd)  # or the search for its checkout would pass it by
    if not is_there:
        bound = worktrees.in_main_checkout(bound)
    old, new = checkouts.root(bound) if goal["tree"] else None, checkouts.root(cwd)
    if old and new and old != new and checkouts.repository(old) == checkouts.repository(new):
        return os.path.normpath(os.path.join(new, os.path.relpath(bound, old)))
    folders.require(cwd)
    if not paths.within(cwd, old or bound):
        raise FleetError(f"it has moved to {paths.tilde(cwd)}, where a goal of {paths.tilde(bound)} cannot follow")
    return bound
