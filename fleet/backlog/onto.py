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

MOST_CHECKS = 10


class Update(NamedTuple):
    """Of the branch that tasks are cut from."""

    old: str | None
    new: str
    said: str | None = None


def merged(alike: list[Task], old: str, head: str, furnishing: Callable[[str], Furnishing], settings: Settings) -> str:
    """A check may fail before its task is done, but not because of this merge."""
    task, seconds = alike[0], settings["oracle.check_timeout"]
    checkout, onto, source = task["checkout"], task["onto"], task["source"] or "HEAD"
    env = furnishing(checkout).env
    by_hand = shlex.join(["git", "switch", onto or ""]) + f" && git merge {shlex.quote(source)} && git switch -"
    commands = list(dict.fromkeys(check for one in alike for check in one["terms"]["checks"]))[:MOST_CHECKS]

    def failing(path: str, among: list[str]) -> list[str]:
        return [one for one in among if scratch.first_failure(furnishing(path), task["folder"], [one], seconds)]

    with scratch.worktree(checkout, old, env) as path:
        if conflicts := merges.begin(path, head, env):
            spent = f"If {source} has all that you want of it, delete {onto}, and else merge them"
            raise FleetError(f"{onto} conflicts with {source} in {few(conflicts)}. {spent}", by_hand)
        furnished = furnishing(path)
        furnished.apply(task["folder"], seconds)
        new = commits.commit(path, f"Merge branch '{source}' into {onto}", furnished.env, seconds)
        broken = failing(path, commands)
    for parent in old, head:
        if broken:
            with scratch.worktree(checkout, parent, env) as path:
                furnishing(path).apply(task["folder"], seconds)
                failed_before = failing(path, broken)
                broken = [one for one in broken if one not in failed_before]
    if broken:
        check = secrets.quoted(broken[0])
        raise FleetError(f"{check} passes on {onto} and on {source}, but fails once they are merged", by_hand)
    return new


def plan(alike: list[Task], furnishing: Callable[[str], Furnishing], settings: Settings) -> Update:
    """For the tasks of one checkout and one --onto, or none. No branch moves yet."""
    checkout, onto, source = alike[0]["checkout"], alike[0]["onto"], alike[0]["source"] or "HEAD"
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
    new = head if branches.contains(checkout, head, old) else merged(alike, old, head, furnishing, settings)
    return Update(old, new, f"{onto} is brought up to date with {source}")


def apply(checkout: str, onto: str | None, update: Update) -> None:
    if onto and update.new != update.old:
        if branches.holder(checkout, onto) or branches.tip(checkout, onto) != update.old:
            raise FleetError(f"{onto} has changed meanwhile, so nothing is queued; try again")
        branches.move(checkout, onto, update.new, update.old, "queue")
