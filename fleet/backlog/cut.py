"""A task's worktree: cut from its target and the work that it comes after, and furnished."""

import time
from collections.abc import Iterator

from fleet.backlog import batches
from fleet.backlog.home import checkout_of
from fleet.git import branches, commits, merges, worktrees
from fleet.git import commands as git
from fleet.git import status as git_status
from fleet.goals import furnishing
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Task, Worktree
from fleet.store import tasks
from fleet.system import files
from fleet.system.errors import FleetError
from fleet.system.text import few


class Apart(FleetError):
    """The work that it comes after does not merge."""


def tip_of(task: Task, target: str) -> str:
    if not (tip := branches.tip(checkout_of(task), target)):
        raise FleetError(f"there is no branch {target} in {task['checkout']}")
    return tip


def has_reached(task: Task, target: str) -> bool:
    """Whether it has landed there, or on a branch that has been merged into it."""
    if task["status"] != "landed":
        return False
    landing = task["landings"][-1]
    commit = landing["commit"]
    return (
        landing["target"] == target or not commit or branches.contains(checkout_of(task), branches.ref(target), commit)
    )


def lacking(task: Task, target: str) -> Iterator[Task]:
    """The tasks before it whose work the target does not have, the earliest first."""

    def before(one: Task) -> list[tuple[Task, bool]]:
        found = rules.stands_on(one, tasks.get, lambda other: has_reached(other, target))
        return [(other, False) for other in reversed(found)]

    seen, stack = set(), before(task)
    while stack:
        other, is_ready = stack.pop()
        if is_ready:
            yield other
        elif other["task"] not in seen:
            seen.add(other["task"])
            stack += [(other, True), *before(other)]


def change_of(task: Task) -> tuple[str, str]:
    if task["status"] == "landed" and (commit := task["landings"][-1]["commit"]):
        return f"{commit}^", commit
    if not rules.can_land(task) or not task["delivered"]:
        raise Apart(f"{task['name']} is {task['status']}")
    return task["delivered"]["base"], task["delivered"]["commit"]


def stack_up(task: Task, path: str, base: str, env: dict[str, str]) -> str:
    """Returns the commit that the worktree is then at."""
    for other in lacking(task, rules.target_of(task)):
        old, new = change_of(other)
        if old != base:
            if conflicts := merges.apply(path, old, new, env):
                raise Apart(f"the work of {other['name']} conflicts in {few(conflicts)}")
            new = commits.plain(path, git.run(path, "write-tree").strip(), [base, new], f"With {other['name']}", env)
        git.run(path, "reset", "-q", "--hard", base := new, env=env, seconds=git.LONG)
    return base


def ignored_in(path: str) -> set[str]:
    found = git_status.listed(path, "--untracked-files=normal", "--ignored=matching").ignored
    return {name for name in found if not files.is_generated(name)}


def furnish(task: Task, worktree: Worktree, settings: Settings) -> Worktree:
    path = worktree["path"]

    def is_wanted() -> bool:
        return tasks.get(task["task"])["status"] == "queued"

    is_first = not worktree["furnishings"]
    before, began = (set(), 0.0) if is_first else (ignored_in(path), files.clock_in(path) / 1e9)
    batches.furnishing_of(task, path).apply(task["folder"], settings["oracle.check_timeout"], is_wanted)
    furnished = sorted({*worktree["furnished"], *ignored_in(path) - before})
    return {**worktree, "furnished": furnished, "furnishings": [*worktree["furnishings"], (began, time.time())]}


def undo(task: Task) -> None:
    """Remove the worktree and the branch of a task that has had no session, and so holds no work."""
    if (worktree := task["worktree"]) and not task["session"]:
        furnishing.remove(checkout_of(task), worktree["path"])
        if tip := branches.tip(checkout_of(task), worktree["branch"]):
            branches.delete(checkout_of(task), worktree["branch"], tip)
        tasks.update(task["task"], lambda now: {**now, "worktree": None})


def new(task: Task, settings: Settings) -> Worktree:
    """Its place is noted first, so that a step which is killed leaves nothing that the next does not know of."""
    undo(task)
    start, env = tip_of(task, rules.target_of(task)), batches.environment_of(task)
    path, branch = worktrees.reserve(checkout_of(task), task["name"], task["task"], tasks.may_return_to)
    worktree: Worktree = {"path": path, "branch": branch, "base": start, "furnished": [], "furnishings": []}
    tasks.update(task["task"], lambda now: {**now, "worktree": worktree})
    worktrees.add(checkout_of(task), path, start, branch, env)
    return furnish(task, {**worktree, "base": stack_up(task, path, start, env)}, settings)
