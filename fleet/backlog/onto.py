"""The branch of --onto, which queueing creates or brings up to date with the present one."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from fleet.backlog import scratch
from fleet.git import branches, commits, merges
from fleet.git import commands as git
from fleet.goals.furnishing import Furnishing
from fleet.model.settings import Settings
from fleet.model.task import Task
from fleet.system import paths, secrets
from fleet.system.errors import FleetError
from fleet.system.text import few

Furnish = Callable[[list[Task], str], Furnishing]  # of tasks that are alike, for a worktree's path


class Update(NamedTuple):
    """Of the branch that tasks are cut from."""

    old: str | None
    new: str
    said: str | None = None


class Merge:
    """Of the present branch into --onto. Each of `groups` has the tasks with one folder and one set-up."""

    def __init__(self, groups: list[list[Task]], furnish: Furnish, settings: Settings) -> None:
        self.groups, self.furnish, self.seconds = groups, furnish, settings["oracle.check_timeout"]
        first = groups[0][0]
        self.checkout, self.onto, self.source = first["checkout"], first["onto"] or "", first["source"] or "HEAD"
        self.env = furnish(groups[0], self.checkout).env

    def refusal(self, reason: str) -> FleetError:
        onto, source = shlex.quote(self.onto), shlex.quote(self.source)
        return FleetError(reason, f"git switch {onto} && git merge {source} && git switch -")

    def set_up(self, alike: list[Task], path: str) -> Furnishing:
        furnished = self.furnish(alike, path)
        furnished.apply(alike[0]["folder"], self.seconds)
        return furnished

    def commit(self, old: str, head: str) -> str:
        onto, source = self.onto, self.source
        with scratch.worktree(self.checkout, old, self.env) as path:
            if conflicts := merges.begin(path, head, self.env):
                spent = f"If {source} has all that you want of it, delete {onto}, and else merge them"
                raise self.refusal(f"{onto} conflicts with {source} in {few(conflicts)}. {spent}")
            furnished = self.set_up(self.groups[0], path)  # which its commit hooks may need
            return commits.commit(path, f"Merge branch '{source}' into {onto}", furnished.env, self.seconds)

    def failing(self, alike: list[Task], checks: list[str], commit: str) -> list[str]:
        """Each time in a new worktree."""
        if not checks:
            return []
        with scratch.worktree(self.checkout, commit, self.env) as path:
            furnished, folder = self.set_up(alike, path), alike[0]["folder"]
            return [check for check in checks if scratch.first_failure(furnished, folder, [check], self.seconds)]

    def passing(self, alike: list[Task], checks: list[str], parent: str) -> list[str]:
        """None does on a side that cannot be set up, as when only the other has the folder."""
        try:
            failed = self.failing(alike, checks, parent)
        except FleetError:
            return []
        return [check for check in checks if check not in failed]

    def checked(self, old: str, head: str) -> str:
        """A check may fail before its task is done, but not because of this merge. A flaky one gets a second try."""
        new = self.commit(old, head)
        for alike in self.groups:
            checks = list(dict.fromkeys(check for task in alike for check in task["terms"]["checks"]))
            suspects = self.failing(alike, checks, new)
            for parent in old, head:
                suspects = self.passing(alike, suspects, parent)
            if broken := self.failing(alike, suspects, new):
                passes = f"{secrets.quoted(broken[0])} passes on {self.onto} and on {self.source}"
                raise self.refusal(f"{passes}, but fails once they are merged")
        return new


def plan(groups: list[list[Task]], furnish: Furnish, settings: Settings) -> Update:
    """For the tasks of one checkout and one --onto, or none. No branch moves yet."""
    first = groups[0][0]
    checkout, onto, source = first["checkout"], first["onto"], first["source"] or "HEAD"
    head = git.run(checkout, "rev-parse", "HEAD").strip()
    if not onto:
        return Update(head, head)
    old = branches.tip(checkout, onto)
    if not old:
        if not branches.is_free(checkout, onto):
            raise FleetError(f"there can be no branch {onto}, as another has a name too like it", "git branch")
        return Update(None, head, f"{onto} is created from {source}")
    is_behind = not branches.contains(checkout, old, head)
    if holder := branches.holder(checkout, onto):
        behind = f" is not brought up to date with {source}, and" if is_behind else ""
        said = f"{onto} is checked out in {paths.tilde(holder)}, so it{behind} gets no task until you run fleet-land"
        return Update(old, old, said)
    if not is_behind:
        return Update(old, old)
    new = head if branches.contains(checkout, head, old) else Merge(groups, furnish, settings).checked(old, head)
    return Update(old, new, f"{onto} is brought up to date with {source}")


def apply(checkout: str, onto: str | None, update: Update) -> None:
    if onto and update.new != update.old:
        if branches.holder(checkout, onto) or branches.tip(checkout, onto) != update.old:
            raise FleetError(f"{onto} has changed meanwhile, so nothing is queued; try again")
        branches.move(checkout, onto, update.new, update.old, "queue")
