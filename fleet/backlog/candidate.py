"""The commit that a task would land as: merged, set up, committed and checked in a scratch worktree."""

from typing import NamedTuple

from fleet.agents.claude import prompts
from fleet.backlog import batches, deliver, scratch
from fleet.backlog.home import checkout_of
from fleet.git import commands as git
from fleet.git import commits, merges, worktrees
from fleet.goals.furnishing import SetupFailed
from fleet.model.settings import Settings
from fleet.model.task import Check, Delivered, Task
from fleet.store import tasks
from fleet.system import secrets
from fleet.system.errors import FleetError
from fleet.system.text import few

MOST_FLAKES = 3  # in one landing


class Candidate(NamedTuple):
    commit: str | None  # None where the target has all of the change
    checks: int = 0
    flaky: bool = False


class Misfit(FleetError):
    """The task conflicts with the target, or the two fail together."""

    def __init__(self, reason: str, output: str = "", check: Check | None = None) -> None:
        super().__init__(reason)
        self.output, self.check = output, check

    def for_agent(self) -> str:
        return prompts.inert(f"Your work could not land, as {self}.\n{self.output}".strip())


def guardians(task: Task, target: str) -> list[Task]:
    """Those whose checks count: the task, and those that have landed there since its queue was last empty."""
    landed = [one for one in tasks.unfinished(or_closed_after=task["round"]) if one["status"] == "landed"]
    return [
        task,
        *(one for one in landed if one["repository"] == task["repository"] and one["landings"][-1]["target"] == target),
    ]


def set_up(guarding: list[Task], path: str, seconds: float) -> None:
    """Each distinct set-up, the task's own last."""
    distinct = {(one["folder"], one["setup"]): one for one in reversed(guarding)}
    own = distinct.pop((guarding[0]["folder"], guarding[0]["setup"]))
    try:
        for one in *distinct.values(), own:
            batches.furnishing_of(one, path).apply(one["folder"], seconds)
    except SetupFailed as error:
        raise Misfit("the set-up fails on the merged result", str(error)) from None


def distinct_checks(guarding: list[Task]) -> list[tuple[Task, list[str]]]:
    seen: set[tuple[str, str]] = set()
    found = []
    for one in guarding:
        commands = [command for command in one["terms"].get("checks", []) if (one["folder"], command) not in seen]
        seen |= {(one["folder"], command) for command in commands}
        found += [(one, commands)] if commands else []
    return found


def first_misfit(guarding: list[Task], target: str, path: str, seconds: float) -> Misfit | None:
    for one, commands in distinct_checks(guarding):
        if failure := scratch.first_failure(batches.furnishing_of(one, path), one["folder"], commands, seconds):
            command, is_own = secrets.mask(failure["command"]), one is guarding[0]
            whose = "" if is_own else f", the check of {one['name']},"
            reason = (
                f"`{command}`{whose} fails with {failure['status']} once it is merged with {target} in a new worktree"
            )
            check: Check = {"command": failure["command"], "folder": one["folder"]}
            return Misfit(reason, failure["output"], None if is_own else check)
    return None


def try_again(misfit: Misfit, guarding: list[Task], target: str, commit: str, path: str, seconds: float) -> None:
    """Each check may fail once. It gets a new worktree, as what it has left, or mended, could make it pass.

    That is in the same place, so that a cache outside it is warm.
    """
    failed, task = {str(misfit)}, guarding[0]
    for _ in range(MOST_FLAKES):
        with scratch.worktree(checkout_of(task), commit, batches.environment_of(task), path):
            set_up(guarding, path, seconds)
            if not (again := first_misfit(guarding, target, path, seconds)):
                return
        if str(misfit := again) in failed:
            break
        failed.add(str(misfit))
    raise misfit


def make(task: Task, delivered: Delivered, target: str, tip: str, settings: Settings) -> Candidate:
    """The files are written as late as can be: git reads a file that it has only just written again at each step."""
    env, seconds = batches.environment_of(task), settings["oracle.check_timeout"]
    with scratch.empty_worktree(checkout_of(task), tip, env) as path:
        worktrees.fill_attributes(path)
        if conflicts := merges.apply(path, delivered["base"], delivered["commit"], env):
            raise Misfit(f"it conflicts with {target} in {few(conflicts, 10)}")
        merged = git.run(path, "write-tree").strip()
        if merged == commits.tree_of(path, tip):
            return Candidate(None)
        message, furnished = deliver.message_for(task), batches.furnishing_of(task, path)
        commit = None if commits.has_hooks(path, env) else commits.commit(path, message, furnished.env, seconds)
        worktrees.fill(path, env, merged)
        guarding = guardians(task, target)
        set_up(guarding, path, seconds)
        if not commit or commits.has_hooks(path, env):  # which the files or a set-up may have brought
            git.run(path, "update-ref", "HEAD", tip)
            commit = commits.commit(path, message, furnished.env, seconds)
        misfit = first_misfit(guarding, target, path, seconds)
    if misfit:
        try_again(misfit, guarding, target, commit, path, seconds)
    return Candidate(commit, sum(len(commands) for _, commands in distinct_checks(guarding)), flaky=misfit is not None)
