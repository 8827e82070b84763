"""Remove a task's worktree, and lose nothing of which it holds the only copy."""

import os
import shlex
import time
from contextlib import suppress

from fleet.backlog import batches, deliver, leftovers
from fleet.backlog.home import checkout_of
from fleet.backlog.work import Work, present_worktree
from fleet.git import branches, commits, merges
from fleet.git import commands as git
from fleet.git import status as git_status
from fleet.goals import furnishing
from fleet.model import hints
from fleet.model.settings import Settings
from fleet.model.task import Task, Worktree
from fleet.sessions import scan
from fleet.store import tasks
from fleet.system import paths, programs
from fleet.system.errors import FleetError
from fleet.system.text import few


def output_of(work: Work, now: str) -> set[str]:
    """What the checks and the set-up have left."""
    differing = set(work.workspace.differences(work.goal["tree"], now))
    return work.workspace.output.untouched() | (work.by_setup.keys() - differing)


def commit_rest(task: Task, work: Work, now: str) -> None:
    """With no hook, which could refuse. Secret and oversized files stay out."""
    top, branch = work.worktree["path"], work.worktree["branch"]
    changes = work.changes(now)
    fit = [one for one in changes if not deliver.inner_repository(one, top) and not deliver.why_unfit(one, work)]
    head, tip = git.head(top), branches.tip(top, branch)
    staged = deliver.stage(task, work, fit)
    parents = [commit for commit in (tip, head, merges.under_way(top)) if commit]
    if len(set(parents)) > 1 or commits.tree_of(top, parents[0]) != staged or not tip:
        message = f"Unfinished: {deliver.message_for(task)}"
        saved = commits.plain(top, staged, parents, message, batches.environment_of(task))
        branches.move(top, branch, saved, tip, "drop")


def occupants(worktree: Worktree, settings: Settings) -> list[str]:
    """The live sessions that work in it: its own, or one that the person has begun there."""
    sessions = (facts["session"] for facts in scan.gather(settings, time.time()).values())
    inside = (one for one in sessions if paths.within(os.path.realpath(one["cwd"] or "/"), worktree["path"]))
    return [one["id"][:8] for one in inside if one["process"]]


def remove(task: Task, worktree: Worktree) -> tuple[Task, str]:
    """Returns the task to store, and what is to be said of files that were moved aside."""
    moved = ""
    if not task["removed"]:
        moved = leftovers.rescue(task, worktree)
        furnishing.remove(checkout_of(task), worktree["path"])
    return {**task, "removed": True, "to_remove": False}, moved


def save_work(task: Task, worktree: Worktree, settings: Settings) -> str:
    """Without its goal, every file that differs from its branch is moved aside."""
    top, output = worktree["path"], set[str]()
    moved = [name for name in git_status.listed(top).modes if os.path.isfile(f"{top}/{name}/.git")]
    if moved:
        why = f"only its worktree has the commits of the submodule {few(moved)}. Push them from there first"
        raise FleetError(why, f"git worktree remove --force {shlex.quote(top)}")
    with suppress(FleetError):
        work = Work(task, settings)
        now = work.tree_now()
        commit_rest(task, work, now)
        output = output_of(work, now)
    return leftovers.move_aside(task, top, leftovers.of(worktree, output))


def drop(task: Task, settings: Settings) -> tuple[Task, str]:
    """Its work stays on its branch. Returns the task to store, and what is to be said."""
    worktree, moved = task["worktree"], ""
    if not worktree:
        return {**task, "removed": True}, "it has no worktree"
    if present_worktree(task):
        if others := occupants(worktree, settings):
            raise FleetError(f"the session {few(others)} is open in its worktree", f"fleet-kill {' '.join(others)}")
        moved = save_work(task, worktree, settings)
    task, rescued = remove(task, worktree)
    moved += rescued
    return task, f"{'what is committed' if moved else 'its work'} is on the branch {worktree['branch']}{moved}"


def after_landing(task: Task, settings: Settings) -> Task:
    """Under the task's lock. A worktree stays while a session lives in it, and for good if it has changed since."""
    worktree, delivered, said = task["worktree"], task["delivered"], ""
    assert worktree and delivered
    if occupants(worktree, settings):
        return task
    if present_worktree(task):
        try:
            work = Work(task, settings)
            now = work.tree_now()
            if git.head(worktree["path"]) != delivered["commit"] or work.has_changed(delivered["tree"], now):
                raise FleetError("it has changed since")
            said = leftovers.move_aside(task, worktree["path"], leftovers.of(worktree, output_of(work, now)))
        except (FleetError, OSError) as error:
            reason = f"{task['reason']}; its worktree stays, as {error}"
            task = {**task, "to_remove": False, "reason": reason, "hint": hints.DROP}
            tasks.put(task)
            return task
    task, rescued = remove(task, worktree)
    with suppress(programs.Failed):
        branches.delete(checkout_of(task), worktree["branch"], delivered["commit"])
    task = {**task, "reason": task["reason"] + said + rescued}
    tasks.put(task)
    return task
