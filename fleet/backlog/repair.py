"""Get a task's worktree ready for another prompt: bring it back if it is gone, and merge the target into it."""

import os
from contextlib import suppress
from typing import NamedTuple

from fleet.backlog import batches, cut, deliver, leftovers
from fleet.backlog.home import checkout_of
from fleet.backlog.work import Work, present_worktree
from fleet.git import merges, worktrees
from fleet.goals import furnishing
from fleet.model.settings import Settings
from fleet.model.task import Task, Worktree
from fleet.store import events, tasks
from fleet.system import files


class Prepared(NamedTuple):
    worktree: Worktree
    baseline: str  # the tree that its goal now starts from
    conflicts: dict[str, str | None]


def bring_back(task: Task, worktree: Worktree) -> Task:
    """From its branch. Its session can go on only in the same place."""
    path, branch = worktree["path"], worktree["branch"]
    tip = cut.tip_of(task, branch)
    if os.path.exists(f"{path}/.git"):
        raise FileExistsError(f"another worktree has taken its place, {path}")
    if moved := leftovers.rescue(task, worktree):
        events.log(task["session"], "auto", "task", f"{task['name']}: its worktree is made again{moved}")
    furnishing.remove(checkout_of(task), path)
    worktrees.add(checkout_of(task), path, tip, branch, batches.environment_of(task))
    return tasks.update(task["task"], lambda now: {**now, "removed": False})


def make_way(work: Work, target: str) -> None:
    """git merges over no uncommitted file. Those of the set-up's that the target has changed are made again later."""
    top, arriving = work.worktree["path"], {change.path for change in work.objects.changes("HEAD", target)}
    own = {change.path for change in work.changes(work.tree_now())}
    in_the_way = [made for name, made in work.by_setup.items() if name in arriving - own]
    for made in in_the_way:
        with suppress(FileNotFoundError):
            os.unlink(f"{top}/{made.path}")
    if tracked := {made.path: made.old for made in in_the_way if made.old}:
        work.objects.check_out(tracked, top)


def merge(task: Task, work: Work, target: str) -> tuple[str, list[str]]:
    """Returns the new base, and the files in conflict. A step that was killed may have begun it."""
    top, env = work.worktree["path"], batches.environment_of(task)
    if begun := merges.under_way(top):
        return begun, merges.conflicts(top)
    base = merges.after(top, cut.tip_of(task, target), work.worktree["base"], env)
    make_way(work, base)
    return base, merges.begin(top, base, env)


def prepare(task: Task, target: str | None, settings: Settings) -> Prepared:
    assert task["worktree"]
    was_gone = not present_worktree(task)
    work = Work(bring_back(task, task["worktree"]) if was_gone else task, settings)
    if not target and not was_gone:
        return Prepared(work.worktree, work.goal["tree"] or "", task["conflicts"])
    base, conflicts, top = work.worktree["base"], task["conflicts"], work.worktree["path"]
    if target:
        base, names = merge(task, work, target)
        conflicts = {
            name: None if deliver.has_markers(f"{top}/{name}") else files.digest(f"{top}/{name}") for name in names
        }
    worktree: Worktree = {**work.worktree, "base": base}
    before = work.tree_now()
    with suppress(furnishing.SetupFailed):  # as on the markers, perhaps. The agent may run it
        worktree = cut.furnish(task, worktree, settings)
    differing = {change.path: change.new for change in work.objects.changes(base, before)}
    still = {
        name: made.new for name, made in work.by_setup.items() if name in differing and differing[name] == made.new
    }
    again = {
        one.path: one.new
        for one in work.objects.changes(before, work.tree_now())
        if one.path in still or one.path not in differing
    }
    return Prepared(worktree, work.objects.patched(base, still | again), conflicts)
