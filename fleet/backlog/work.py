"""A task's own change: what differs in its worktree, less what was copied in and what the set-up made."""

import os
import re

from fleet.git import tree
from fleet.git.objects import Change, Objects
from fleet.goals.workspace import Workspace
from fleet.model import hints
from fleet.model.settings import Settings
from fleet.model.task import Task, Worktree
from fleet.store import goals
from fleet.system import files, paths
from fleet.system.errors import FleetError

REPORTS = r"(?i)\.(log|out|tmp|tap|lcov|sarif|tsbuildinfo)$|cover|report|result|junit|cache"


def present_worktree(task: Task) -> Worktree | None:
    worktree = task["worktree"]
    return worktree if worktree and not task["removed"] and os.path.exists(f"{worktree['path']}/.git") else None


class Work:
    """Of a task that has a session."""

    def __init__(self, task: Task, settings: Settings) -> None:
        session, worktree = task["session"] or "", present_worktree(task)
        goal = goals.get(session)
        if not worktree:
            raise FleetError("its worktree is gone", hints.RETRY)
        if not goal or goal.get("task") != task["task"]:
            raise FleetError("its goal was cleared or replaced", hints.DROP)
        self.worktree, self.goal, self.workspace = worktree, goal, Workspace(session, goal, settings)
        assert self.workspace.checkout and goal["tree"]
        self.checkout: tree.Checkout = self.workspace.checkout
        self.objects: Objects = self.checkout.objects
        self.by_setup = {change.path: change for change in self.objects.changes(worktree["base"], goal["tree"])}

    def tree_now(self) -> str:
        return self.checkout.write(self.checkout.snapshot(self.workspace.output.untouched()).draft)

    def is_furnished(self, name: str) -> bool:
        """Also if the agent has had git take it in."""
        in_environment = files.is_virtual_environment(f"{self.worktree['path']}/{name.partition('/')[0]}")
        return in_environment or any(paths.within(name, one) for one in self.worktree["furnished"])

    def is_own(self, change: Change) -> bool:
        if made := self.by_setup.get(change.path):
            return made.old is not None and made.new != change.new
        name = change.path
        output, path = self.workspace.output, f"{self.worktree['path']}/{name}"
        is_report = path in output.rewritten and re.search(REPORTS, name)  # of a check that the agent ran first
        is_output = files.is_generated(name) or path in output.made or is_report
        return change.old is not None or not (self.is_furnished(name) or (is_output and not files.is_code(name)))

    def changes(self, now: str) -> list[Change]:
        return list(filter(self.is_own, self.objects.changes(self.worktree["base"], now)))

    def as_tree(self, changes: list[Change]) -> str:
        return self.objects.patched(self.worktree["base"], {change.path: change.new for change in changes})

    def has_changed(self, judged: str, now: str) -> bool:
        return self.changes(judged) != self.changes(now)
