"""Run a goal's checks in a copy of the work, in which something has been taken back or added."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from fleet.git import commands as git
from fleet.goals import copies, layouts
from fleet.goals.copies import Copy
from fleet.goals.sites import Site
from fleet.goals.workspace import Moving, Work, Workspace
from fleet.model.goal import CheckResult, Finding, Subject
from fleet.model.rules import verdicts
from fleet.system import files, programs
from fleet.system.text import few

SPOILT = b"exit 1\n) not a test (\n"  # in any language


class Trial(NamedTuple):
    failure: CheckResult | None = None
    flaky: bool = False

    def note(self) -> str:
        return " (flaky: only at the second try)" if self.flaky else ""


@contextmanager
def copy_of(workspace: Workspace, work: Work) -> Iterator[Copy]:
    with workspace.turn_to_check(), copies.of(workspace.site) as copy:
        if moved := workspace.changed_since(work.tree):
            raise Moving(f"files changed while it was judged: {few(moved)}")
        yield copy


def committed_site(copy: Copy, workspace: Workspace) -> Site:
    if copy.altered and workspace.checkout and any("git " in check for check in workspace.goal["checks"]):
        with suppress(programs.Failed):
            git.commit_in_copy(copy.top, copy.altered)
    return copy.site()


def run_in(copy: Copy, workspace: Workspace) -> Trial:
    """A check that fails runs once more."""
    site, flaky = committed_site(copy, workspace), False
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


def are_run(copy: Copy, workspace: Workspace, added: Collection[str]) -> bool:
    """Whether a check fails once the tests among these files are spoilt."""
    tests = [name for name in added if layouts.role_of(name) == "test" and files.is_code(name)]
    for name in tests or added:
        copy.write(name, SPOILT, 0o755)
    site = committed_site(copy, workspace)
    return any(workspace.run(check, site)["status"] != 0 for check in workspace.goal["checks"])


def in_vain(workspace: Workspace, work: Work, about: Subject) -> Finding | None:
    """If the checks fail in any copy, a failure in one says nothing of what was changed there."""
    if failure := run(workspace, work, lambda _: None).failure:
        return verdicts.finding(
            about, "blocked", "the checks fail in any copy, so no other tests could be tried", failure
        )
    return None
