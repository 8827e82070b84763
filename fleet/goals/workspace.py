"""The directory that a goal is judged in: its files, and its checks."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from fleet.git import checkouts, patch, tree
from fleet.git.objects import Change
from fleet.git.patch import Patch
from fleet.git.tree import Snapshot
from fleet.goals import checks, copies, imports
from fleet.goals.checks import Site
from fleet.goals.copies import Copy
from fleet.model.goal import CheckResult, Goal
from fleet.model.rules import goals as rules
from fleet.model.rules import verdicts
from fleet.model.settings import Settings
from fleet.store import goals
from fleet.system import files, locks, paths, times
from fleet.system.errors import FleetError
from fleet.system.text import brief, few

REWRITTEN = ""  # in place of the digest of a file that the checks write, but did not make


class Moving(FleetError):
    """The files did not hold still."""


class Work(NamedTuple):
    """The files at one moment, and how they differ from those that the goal found. Outside git that is unknown."""

    snapshot: Snapshot | None
    tree: str | None
    changes: list[Change]
    patch: Patch | None


class Trial(NamedTuple):
    """The outcome of the checks in a copy."""

    failure: CheckResult | None
    flaky: bool

    def note(self) -> str:
        return " (flaky: only at the second try)" if self.flaky else ""


def place_of(goal: Goal, cwd: str | None) -> str:
    """Where the goal is judged, for a session that works in `cwd` now. It follows into a worktree, and no further."""
    if not cwd or cwd == goal["cwd"]:
        return goal["cwd"]
    cwd, bound = os.path.realpath(cwd), os.path.realpath(goal["cwd"])
    old, new = checkouts.root(bound) if goal["tree"] else None, checkouts.root(cwd)
    if old and new and old != new and checkouts.repository(old) == checkouts.repository(new):
        return os.path.normpath(os.path.join(new, os.path.relpath(bound, old)))
    if paths.within(cwd, old or bound):
        return goal["cwd"]
    raise FleetError(f"it has moved to {paths.tilde(cwd)}, where a goal of {paths.tilde(bound)} cannot follow")


class Workspace:
    """`by_checks` grows by the files that the checks write."""

    def __init__(self, session: str, goal: Goal, settings: Settings) -> None:
        self.session, self.goal, self.settings = session, goal, settings
        self.cwd, self.by_checks = os.path.realpath(goal["cwd"]), dict(goal["by_checks"])
        if not os.path.isdir(self.cwd):
            raise FleetError(f"its directory is missing: {self.cwd}")
        self.checkout = tree.of(self.cwd, goals.folder(session)) if goal["tree"] else None
        if goal["tree"] and not self.checkout:
            raise FleetError(f"{self.cwd} is no longer a git repository")
        self.top = self.checkout.top if self.checkout else self.cwd
        self.objects = self.checkout.objects if self.checkout else None

    def name_of(self, path: str) -> str:
        """In the tree."""
        return os.path.relpath(path, self.top)

    def is_by_checks(self, name: str) -> bool:
        return f"{self.top}/{name}" in self.by_checks

    def snapshot(self) -> Snapshot | None:
        untouched = {self.name_of(path) for path, digest in self.by_checks.items() if files.digest(path) == digest}
        return self.checkout.snapshot(untouched) if self.checkout else None

    def changes_since(self, old: str | None, new: str | None) -> list[Change]:
        return self.objects.compare(old, new).changes if self.objects and old and new else []

    def work_of(self, snapshot: Snapshot | None) -> Work:
        if not self.checkout or not snapshot or not self.goal["tree"]:
            return Work(None, None, [], None)
        now = self.checkout.write(snapshot.draft)
        comparison = self.checkout.objects.compare(self.goal["tree"], now)
        return Work(snapshot, now, comparison.changes, patch.of(self.checkout.objects, comparison))

    def work(self) -> Work:
        return self.work_of(self.snapshot())

    def changes_after(self, old: str | None) -> list[str]:
        """The paths that differ from a tree now, but for those that the checks write."""
        snapshot = self.snapshot()
        now = self.checkout.write(snapshot.draft) if self.checkout and snapshot else None
        return [change.path for change in self.changes_since(old, now) if not self.is_by_checks(change.path)]

    def newly_ignored(self, work: Work) -> list[str]:
        """What git ignores, and was written since the goal began. A merge would not have it."""
        names = [name for name in (work.snapshot.ignored if work.snapshot else []) if not files.is_generated(name)]
        names = [name for name in names if files.is_code(name) or not self.is_by_checks(name)]
        began = self.goal["since"] * 1e9
        return [name for name in names if (files.changed_at(f"{self.top}/{name}") or 0) > began]

    def site(self) -> Site:
        env, commands = self.goal["env"], {check: check for check in self.goal["checks"]}
        moves = imports.moves_to(self.top, env)
        if self.checkout and self.checkout.worktrees:
            here = dict.fromkeys([self.top, *self.checkout.worktrees], self.top)
            env = {name: imports.rewritten(value, here, imports.is_not_code) for name, value in env.items()}
            commands = {check: imports.rewritten(check, here, imports.is_not_code) for check in commands}
        site = Site(self.top, self.cwd, env, commands, moves)
        if commands and not site.is_alone():
            imports.refuse_what_cannot_move(self.top, self.cwd, "\n".join(commands), env, moves)
        return site

    def turn_to_check(self) -> AbstractContextManager[None]:
        """One check at a time in a repository: those of its worktrees may share ports, caches and a database."""
        shared = checkouts.repository(self.top) if self.checkout else self.top
        return locks.held(f"checks-{zlib.crc32(os.fsencode(shared)):08x}", times.DAY)

    def is_wanted(self) -> bool:
        stored = goals.get(self.session)
        return stored is not None and all(stored[term] == self.goal[term] for term in ("since", "checks", "env"))

    def run(self, check: str, site: Site) -> CheckResult:
        return checks.run(check, site, self.settings["oracle.check_timeout"], self.is_wanted)

    def run_here(self, check: str, site: Site) -> CheckResult:
        result = self.run(check, site)
        if result["status"] in verdicts.SHELL_CANNOT_START:
            raise FleetError(f"the check {check!r} could not start: {brief(result['output'])}")
        return result

    def note_output(self, before: Snapshot, after: Snapshot, stamps: dict[str, int | None]) -> set[str]:
        """Note the untracked files that the checks wrote. Returns those that they made."""
        made = after.untracked - before.untracked
        new_ignored = set(after.ignored) - set(before.ignored)
        self.by_checks |= {f"{self.top}/{name}": REWRITTEN for name in new_ignored if not files.is_generated(name)}
        for name, stamp in stamps.items():
            path = f"{self.top}/{name}"
            if files.changed_at(path) != stamp and self.by_checks.get(path, REWRITTEN) != REWRITTEN:
                made.add(name)
            elif files.changed_at(path) != stamp and not files.is_code(name):
                self.by_checks[path] = REWRITTEN
        self.by_checks |= {f"{self.top}/{name}": files.digest(f"{self.top}/{name}") for name in made}
        return made

    def run_checks_once(self, work: Work, site: Site) -> tuple[Work, list[CheckResult]]:
        """With the files as the checks left them, less their output."""
        before = work.snapshot
        stamps = {name: files.changed_at(f"{self.top}/{name}") for name in (before.untracked if before else [])}
        results = [self.run_here(check, site) for check in self.goal["checks"]]
        after = self.snapshot() if results else before
        if not before or not after:
            return work, results
        if made := self.note_output(before, after, stamps):
            after = self.snapshot()
        return (work if after and after.draft == before.draft and not made else self.work_of(after)), results

    def run_checks(self, work: Work) -> tuple[Work, list[CheckResult]]:
        """The files that held still while the checks ran, and the results."""
        site = self.site()
        for _ in range(rules.TRIES):
            after, results = self.run_checks_once(work, site)
            moved = [one.path for one in self.changes_since(work.tree, after.tree) if not self.is_by_checks(one.path)]
            if not moved:
                return after, results
            work = after
        raise Moving(f"files changed each time the checks ran: {few(moved)}")

    @contextmanager
    def copy(self) -> Iterator[Copy]:
        with self.turn_to_check(), copies.of(self.site()) as copy:
            yield copy

    def trial(self, work: Work, prepare: Callable[[Copy], object], after: Callable[[], None] | None = None) -> Trial:
        """Run the checks in a copy of the work, once `prepare` has changed it. One that fails runs once more."""
        with self.copy() as copy:
            if moved := self.changes_after(work.tree):
                raise Moving(f"files changed while it was judged: {few(moved)}")
            prepare(copy)
            site, flaky = copy.site(), False
            for check in self.goal["checks"]:
                if self.run(check, site)["status"] != 0:
                    if (second := self.run(check, site))["status"] != 0:
                        return Trial(second, False)
                    flaky = True
            if after:
                after()
            return Trial(None, flaky)

    def fails_in_any_copy(self, work: Work) -> bool:
        """Then a failure in one says nothing of what was changed there."""
        return self.trial(work, lambda _: None).failure is not None
