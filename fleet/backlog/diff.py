"""What a task, or any session with a goal, has changed: committed, landed or neither."""

from __future__ import annotations

from typing import NamedTuple

from fleet import TYPE_CHECKING
from fleet.backlog.home import checkout_of
from fleet.backlog.work import Work, present_worktree
from fleet.git import branches, patch
from fleet.git import commands as git
from fleet.git.objects import Change, Objects
from fleet.goals.workspace import Workspace
from fleet.model.settings import Settings
from fleet.model.task import Task
from fleet.store import goals
from fleet.system import files, text
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from fleet.model.session import Session


class Diff(NamedTuple):
    text: str
    withheld: list[str] = []  # a line for each file that it leaves out


def arguments(old: str, new: str, stat: bool) -> list[str]:
    form = [f"--stat={text.columns()}"] if stat else []
    return ["diff", "--no-color", "--no-ext-diff", *form, old, new, "--"]


def of_trees(objects: Objects, old: str, changes: list[Change], stat: bool, new: str | None = None) -> Diff:
    """A snapshot only names the files that are large or may hold a secret. `new` has just these changes, if given."""
    kept = objects.sizes({entry for change in changes for entry in patch.sides(change)})
    withheld = [change for change in changes if not all(entry in kept for entry in patch.sides(change))]
    if withheld or not new:
        new = objects.patched(old, {change.path: change.new for change in changes if change not in withheld})
    why = f"is over {files.LARGE >> 20} MB, or may hold a secret"
    return Diff(
        objects.git(*arguments(old, new, stat)), [f"{one.path} was {patch.deed(one)}, and {why}" for one in withheld]
    )


def of_task(task: Task, stat: bool, settings: Settings) -> Diff:
    checkout, worktree, delivered = checkout_of(task), task["worktree"], task["delivered"]
    if not task["session"] or not worktree:
        raise FleetError(f"{task['name']} has not started, and so has changed nothing")
    if task["status"] == "landed" and (commit := task["landings"][-1]["commit"]):
        return Diff(git.run(checkout, *arguments(f"{commit}^", commit, stat)))
    if present_worktree(task):
        work = Work(task, settings)
        now = work.tree_now()
        every = work.objects.changes(worktree["base"], now)
        own = list(filter(work.is_own, every))
        return of_trees(work.objects, worktree["base"], own, stat, now if own == every else None)
    tip = (
        delivered["commit"] if task["status"] == "landed" and delivered else branches.tip(checkout, worktree["branch"])
    )
    if not tip:
        raise FleetError(f"the worktree of {task['name']} is gone, and so is its branch {worktree['branch']}")
    return Diff(git.run(checkout, *arguments(worktree["base"], tip, stat)))


def of_session(session: Session, stat: bool, settings: Settings) -> Diff:
    goal = goals.get(session["id"])
    if not goal:
        raise FleetError(f"{session['name'] or session['id'][:8]} has no goal, so what it started from is not known")
    workspace = Workspace(session["id"], goal, settings, session["cwd"])
    work = workspace.work()
    if not workspace.objects or not work.start:
        raise FleetError(f"{goal['cwd']} is not in a git repository, so its change is not known")
    return of_trees(workspace.objects, work.start, work.changes, stat)
