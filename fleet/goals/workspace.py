"""The directory that a goal is judged in: its files, and its checks.

What runs checks is imported where it is used. It takes 26 ms, and fleet-diff needs only the files.
"""

from __future__ import annotations

import os
import time
from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple

from fleet import TYPE_CHECKING
from fleet.git import checkouts, patch, tree
from fleet.git import commands as git
from fleet.git.objects import Change, Comparison
from fleet.git.patch import Patch
from fleet.git.tree import Snapshot
from fleet.goals import place
from fleet.goals.output import Output
from fleet.model.goal import CheckResult, Goal
from fleet.model.rules import goals as rules
from fleet.model.rules import verdicts
from fleet.model.settings import Settings
from fleet.store import goals
from fleet.system import folders, secrets
from fleet.system.errors import FleetError
from fleet.system.text import brief, few

if TYPE_CHECKING:
    from fleet.goals.sites import Site


class Moving(FleetError):
    """The files did not hold still."""


class Work(NamedTuple):
    """The files at one moment, and how they differ from the baseline. Outside git that is unknown."""

    snapshot: Snapshot | None = None
    tree: str | None = None
    start: str | None = None  # the baseline, with what is inherited
    changes: list[Change] = []
    inherited: list[Change] = []  # what a worktree had before the goal, such as the lack of an uncommitted file
    patch: Patch | None = None


class Workspace:
    def __init__(self, session: str, goal: Goal, settings: Settings, cwd: str | None = None) -> None:
        """`cwd` is where the session works now."""
        self.session, self.goal, self.settings = session, goal, settings
        self.cwd = place.of(goal, cwd)
        folders.require(self.cwd)
        self.checkout = tree.of(self.cwd, goals.folder(session)) if goal["tree"] else None
        if goal["tree"] and not self.checkout:
            raise FleetError(f"{self.cwd} is no longer a git repository")
        self.top = self.checkout.top if self.checkout else self.cwd
        self.objects = self.checkout.objects if self.checkout else None
        self.output = Output(goal, self.top)

    def name_of(self, path: str) -> str:
        """In the tree."""
        return os.path.relpath(path, self.top)

    @cached_property
    def baseline_paths(self) -> list[str]:
        """Outside git, only the protected ones are known."""
        if self.objects and self.goal["tree"]:
            return self.objects.paths(self.goal["tree"])
        return list(map(self.name_of, self.goal["protected"]))

    def snapshot(self) -> Snapshot | None:
        return self.checkout.snapshot(self.output.untouched()) if self.checkout else None

    def differences(self, old: str | None, new: str | None) -> list[str]:
        changes = self.objects.compare(old, new).changes if self.objects and old and new else []
        return [change.path for change in changes]

    def changes_after(self, old: str | None, now: Work) -> list[str]:
        """The paths that differ from a tree, but for the untracked files that the checks write."""
        untracked = now.snapshot.untracked if now.snapshot else set()
        output = {*filter(self.output.has, untracked), *self.output.untouched()}
        return [name for name in self.differences(old, now.tree) if name not in output]

    def changed_since(self, old: str | None) -> list[str]:
        snapshot = self.snapshot()
        now = self.checkout.write(snapshot.draft) if self.checkout and snapshot else None
        return self.changes_after(old, Work(snapshot, now))

    def inherited(self, comparison: Comparison) -> list[Change]:
        """In another checkout than the baseline's: the files that are still as in its last commit before the goal."""
        if not self.objects or self.cwd == os.path.realpath(self.goal["cwd"]):
            return []
        commits = git.run(self.top, "rev-list", "-1", "--first-parent", f"--before=@{int(self.goal['since'])}", "HEAD")
        if not commits:
            return []
        edited = {change.path for change in self.objects.compare(commits.strip(), comparison.new).changes}
        return [change for change in comparison.changes if change.path not in edited]

    def work_of(self, snapshot: Snapshot | None) -> Work:
        if not self.checkout or not self.objects or not snapshot or not self.goal["tree"]:
            return Work()
        start, now = self.goal["tree"], self.checkout.write(snapshot.draft)
        comparison = self.objects.compare(start, now)
        if inherited := self.inherited(comparison):
            start = self.objects.patched(comparison.old, {change.path: change.new for change in inherited})
            comparison = self.objects.compare(start, now)
        return Work(snapshot, now, start, comparison.changes, inherited, patch.of(self.objects, comparison))

    def work(self) -> Work:
        return self.work_of(self.snapshot())

    @cached_property
    def site(self) -> Site:
        from fleet.goals import sites  # noqa: PLC0415

        return sites.of(self.top, self.cwd, self.goal["checks"], self.goal["env"])

    def turn_to_check(self) -> AbstractContextManager[None]:
        from fleet.goals import checks  # noqa: PLC0415

        return checks.turn_in(checkouts.repository(self.top) if self.checkout else self.top)

    def is_wanted(self) -> bool:
        stored = goals.get(self.session)
        return stored is not None and all(stored[term] == self.goal[term] for term in ("since", "checks", "env"))

    def run(self, check: str, site: Site) -> CheckResult:
        from fleet.goals import checks  # noqa: PLC0415

        return checks.run(check, site, self.settings["oracle.check_timeout"], self.is_wanted)

    def run_here(self, check: str, site: Site) -> CheckResult:
        result = self.run(check, site)
        if result["status"] in verdicts.SHELL_CANNOT_START:
            raise FleetError(f"the check {secrets.quoted(check)} could not start: {brief(result['output'])}")
        return result

    def run_checks_once(self, work: Work, site: Site) -> tuple[Work, list[CheckResult]]:
        """With the files as the checks left them, less their output."""
        self.output.checks_began = min(self.output.checks_began, time.time())
        stamps = self.output.stamps(work.snapshot) if work.snapshot else {}
        results = [self.run_here(check, site) for check in self.goal["checks"]]
        after = self.snapshot()
        if after and self.output.note(stamps, after):
            after = self.snapshot()
        held_still = after is None or (work.snapshot is not None and after.draft == work.snapshot.draft)
        return work if held_still else self.work_of(after), results

    def run_checks(self, work: Work) -> tuple[Work, list[CheckResult]]:
        """The files that held still while the checks ran, and the results."""
        from fleet.goals import copies  # noqa: PLC0415

        if not self.goal["checks"]:
            return work, []
        with copies.with_own_environments(self.site) as site:
            for _ in range(rules.TRIES):
                after, results = self.run_checks_once(work, site)
                if not (moved := self.changes_after(work.tree, after)):
                    return after, results
                self.output.rewritten.update(f"{self.top}/{name}" for name in moved)
                work = after
        raise Moving(f"files changed each time the checks ran: {few(moved)}")
