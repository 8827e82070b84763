"""Remove a task's worktree, and lose nothing of which it holds the only copy."""

import os
import re
import shutil
from contextlib import suppress

from fleet.backlog import batches, deliver
from fleet.backlog.work import Work, present_worktree
from fleet.git import branches, commits, merges, worktrees
from fleet.git import commands as git
from fleet.git import status as git_status
from fleet.goals import furnishing
from fleet.model.settings import Settings
from fleet.model.task import Task, Worktree
from fleet.sessions import scan
from fleet.store import tasks
from fleet.system import files, paths, programs
from fleet.system.errors import FleetError
from fleet.system.text import few

BUILT = r"(^|/)(dist|build|target|obj|coverage|htmlcov|\.next|\.cache|[^/]*\.egg-info)/|(^|/)\.coverage$|\.(pyc|o)$"


def is_spare(name: str, worktree: Worktree) -> bool:
    """Of a path that git does not hold: whether it can be made again."""
    path = f"{worktree['path']}/{name}"
    if files.is_generated(name) or re.search(BUILT, name) or files.is_virtual_environment(path):
        return True
    is_old = (files.changed_at(path) or 0) / 1e9 <= worktree["furnished_at"]
    return name in worktree["furnished"] if name.endswith("/") else is_old


def keep_leftovers(task: Task, worktree: Worktree, output: set[str]) -> str:
    """Move the files aside that no commit has. Returns what is to be said of them."""
    found = git_status.listed(worktree["path"], "--untracked-files=all", "--ignored=matching")
    names = [name for name in [*found.untracked, *found.ignored] if name not in output and not is_spare(name, worktree)]
    names += [name for name in found.modes if name not in output and os.path.lexists(f"{worktree['path']}/{name}")]
    folder = f"{paths.state_dir()}/kept/{worktrees.slug(task['name'])}-{task['task'][:8]}"
    while any(os.path.lexists(f"{folder}/{name}") for name in names):
        folder += "+"
    for name in names:
        target = f"{folder}/{name}".rstrip("/")
        paths.private(os.path.dirname(target))
        shutil.move(f"{worktree['path']}/{name}".rstrip("/"), target)
    return f"; {few(names, 3)}, which git does not hold, moved to {paths.tilde(folder)}" if names else ""


def output_of(work: Work, now: str) -> set[str]:
    """What the checks and the set-up have left."""
    differing = set(work.workspace.differences(work.goal["tree"], now))
    return work.workspace.output.untouched() | (work.by_setup.keys() - differing)


def commit_rest(task: Task, work: Work, now: str) -> None:
    """With no hook, which could refuse. Secret and oversized files stay out."""
    top, branch = work.worktree["path"], work.worktree["branch"]
    fit = [
        one for one in work.changes(now) if not deliver.is_in_submodule(one, top) and not deliver.why_unfit(one, work)
    ]
    head, tip = git.head(top), branches.tip(top, branch)
    staged = deliver.stage(task, work, fit)
    parents = [commit for commit in (tip, head, merges.under_way(top)) if commit]
    if len(set(parents)) > 1 or commits.tree_of(top, parents[0]) != staged or not tip:
        saved = commits.plain(
            top, staged, parents, f"Unfinished: {deliver.message_for(task)}", batches.environment_of(task)
        )
        branches.move(top, branch, saved, tip, "drop")


def has_process(task: Task, settings: Settings) -> bool:
    facts = scan.facts_of(settings, task["session"]) if task["session"] else None
    return bool(facts and facts["session"]["process"])


def remove(task: Task, worktree: Worktree) -> Task:
    if not task["removed"]:
        furnishing.remove(task["checkout"], worktree["path"])
    return {**task, "removed": True, "to_remove": False}


def drop(task: Task, settings: Settings) -> tuple[Task, str]:
    """Its work stays on its branch. Returns the task to store, and what is to be said."""
    worktree, said = task["worktree"], ""
    if not worktree:
        return {**task, "removed": True}, "it has no worktree"
    if present_worktree(task):
        output: set[str] = set()
        with suppress(FleetError):  # without its goal, every file that differs from its branch is moved aside
            work = Work(task, settings)
            now = work.tree_now()
            commit_rest(task, work, now)
            output = output_of(work, now)
        said = keep_leftovers(task, worktree, output)
    return remove(task, worktree), f"its work is on the branch {worktree['branch']}{said}"


def after_landing(task: Task, settings: Settings) -> Task:
    """Under the task's lock. A worktree stays while its session lives, and for good if it has changed since."""
    worktree, delivered, said = task["worktree"], task["delivered"], ""
    assert worktree and delivered
    if has_process(task, settings):
        return task
    if present_worktree(task):
        try:
            work = Work(task, settings)
            now = work.tree_now()
            if git.head(worktree["path"]) != delivered["commit"] or work.has_changed(delivered["tree"], now):
                raise FleetError("it has changed since")
            said = keep_leftovers(task, worktree, output_of(work, now))
        except (FleetError, OSError) as error:
            reason = f"{task['reason']}; its worktree stays, as {error}"
            task = {**task, "to_remove": False, "reason": reason, "hint": "fleet-queue --drop TASK"}
            tasks.put(task)
            return task
    task = remove(task, worktree)
    with suppress(programs.Failed):
        branches.delete(task["checkout"], worktree["branch"], delivered["commit"])
    task = {**task, "reason": task["reason"] + said}
    tasks.put(task)
    return task
