"""Run a goal's checks in a copy of the work, in which something has been taken back or added."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from fleet.git import commands as git
from fleet.goals import copies
from fleet.goals.copies import Copy
from fleet.goals.workspace import Moving, Work, Workspace
from fleet.model.goal import CheckResult, Finding, Subject
from fleet.model.rules import verdicts
from fleet.system import programs
from fleet.system.text import few


class Trial(NamedTuple):
    failure: CheckResult | None = None
    flaky: bool = False

    def note(self) -> str:
        return " (flaky: only at the second try)" if self.flaky else ""


@contextmanager
def copy_of(workspace: Workspace, work: Work) -> Iterator[Copy]:
    with workspace.turn_to_check(), copies.of(workspace.site()) as copy:
        if moved := workspace.changed_since(work.tree):
            raise Moving(f"files changed while it was judged: {few(moved)}")
        yield copy


def run_in(copy: Copy, workspace: Workspace) -> Trial:
    """A check that fails runs once more."""
    site, flaky = copy.site(), False
    if copy.altered and workspace.checkout and any("git " in check for check in site.commands):
        with suppress(programs.Failed):
            git.commit_in_copy(copy.top, copy.altered)
    for check in workspace.goal["checks"]:
        if workspace.run(check, site)["status"] != 0:
            if (second := workspace.run(check, site))["status"] != 0:
                return Trial(second)
            flaky = True
    return Trial(None, flaky)


def run(workspace: Workspace, work: Work, prepare: Callable[[Copy], object]) -> Trial:
    with copy_of(workspace, work) as copy:
        prepare(copy)
        return run_in(copy, workspace)


def in_vain(workspace: Workspace, work: Work, about: Subject) -> Finding | None:
    """If the checks fail in any copy, a failure in one says nothing of what was changed there."""
    if failure := run(workspace, work, lambda _: None).failure:
        return verdicts.finding(
            about, "blocked", "the checks fail in any copy, so no other tests could be tried", failure
        )
    return None
