"""Make a new worktree one that a project works in: its ignored files, its environment and its set-up."""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress

from fleet.git import checkouts, worktrees
from fleet.git import commands as git
from fleet.goals import checks, copies, environments, relocation, sites
from fleet.goals.sites import Site
from fleet.system import files, paths, secrets, times
from fleet.system.errors import FleetError

NAME_ONE = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
EDITABLE = r"\s(-e|--editable)\b"
LONGEST_SETUP = 1800  # seconds, unless a check may take longer


class SetupFailed(FleetError):
    """With the end of its output."""


def environments_folder(worktree: str) -> str:
    return f"{os.path.dirname(worktree)}/.env-{os.path.basename(worktree)}"


def remove(checkout: str, worktree: str) -> None:
    worktrees.discard(environments_folder(worktree))
    worktrees.remove(checkout, worktree)


def copy_included(checkout: str, worktree: str) -> None:
    """A virtual environment among them is pointed at the worktree, or its pip would install into the person's."""
    names, moves = worktrees.included(checkout), {checkout: worktree}
    virtual = [os.path.dirname(name) for name in names if os.path.basename(name) == "pyvenv.cfg"]
    folders = {folder: os.path.realpath(f"{worktree}/{folder}") for folder in set(map(os.path.dirname, names))}
    for name in names:
        folder, target = folders[os.path.dirname(name)], f"{worktree}/{name}"
        if paths.within(folder, worktree) and not os.path.lexists(target):
            os.makedirs(folder, exist_ok=True)
            with suppress(FileNotFoundError):
                shutil.copy2(f"{checkout}/{name}", target, follow_symlinks=False)
                if any(paths.within(name, one) for one in virtual):
                    copies.repoint(target, moves)


def is_the_projects(environment: str, checkout: str) -> bool:
    sources = (install.source for install in environments.installs_in(environment))
    return any(paths.within(path, checkout) for path in [environment, *sources])


def installed_into(checkout: str, env: Mapping[str, str], setup: str | None, lines: list[str]) -> list[str]:
    """The person's virtual environments that these commands could change."""
    on_path, found = environments.on_path(env), set()
    if any(re.search(r"\bpip\w*\b.*\binstall\b", line) for line in [setup or "", *lines]):
        found |= on_path
    if setup:
        found |= {os.path.realpath(env[name]) for name in NAME_ONE if os.path.isabs(env.get(name, ""))}
        found |= {folder for folder in on_path if is_the_projects(folder, checkout)}
        for folder in environments.named(checkout, env):
            if relocation.in_command(setup, env, {folder: checkout}) != setup:
                found.add(folder)
    return sorted(filter(files.is_virtual_environment, found))


class Furnishing:
    """`lines` are the other commands that will run in the worktree."""

    def __init__(
        self, checkout: str, worktree: str, env: Mapping[str, str], setup: str | None, lines: list[str]
    ) -> None:
        self.checkout, self.worktree, self.setup = checkout, worktree, setup
        self.virtual = installed_into(checkout, env, setup, lines)
        self.own = {folder: environments_folder(worktree) + folder for folder in self.virtual}
        self.env = self.moved(env)

    def moved(self, env: Mapping[str, str]) -> dict[str, str]:
        """With the worktree in place of the checkout, and copies in place of the person's virtual environments."""
        own, here = self.own, {self.checkout: self.worktree}
        found = {name: relocation.in_value(value, own) if own else value for name, value in env.items()}
        found = {name: relocation.in_value(value, here, sites.is_not_code) for name, value in found.items()}
        return {name: value for name, value in found.items() if name not in git.OF_A_CALLER}

    def copy_environments(self) -> None:
        scratch = environments_folder(self.worktree)
        moves = dict.fromkeys([self.checkout, checkouts.main(self.checkout)], self.worktree)
        for folder in self.virtual:
            if not os.path.isdir(scratch + folder):
                copy = copies.Copy(Site(self.worktree, self.worktree, {}, {}, moves), [folder], paths.private(scratch))
                copy.copy_folder(folder, ())

    def set_up(self, setup: str, folder: str, seconds: float, is_wanted: Callable[[], bool]) -> None:
        guard = {"PIP_REQUIRE_VIRTUALENV": "1"} if re.search(EDITABLE, setup) else {}  # see Copy.site
        site = Site(self.worktree, self.cwd(folder), self.env | guard, {}, {})
        seconds = max(seconds, LONGEST_SETUP)
        status, output = checks.execute(
            relocation.in_command(setup, self.env, self.own) if self.own else setup, site, seconds, is_wanted
        )
        if status != 0:
            how = f"did not end within {times.span(seconds)}" if status is None else f"failed with {status}"
            raise SetupFailed(f"the set-up {secrets.quoted(setup)} {how}: {output.strip() or 'it printed nothing'}")

    def cwd(self, folder: str) -> str:
        cwd = os.path.normpath(f"{self.worktree}/{folder}")
        if not os.path.isdir(cwd):
            raise FleetError(f"the folder {folder} has no committed file, so a worktree lacks it")
        return cwd

    def apply(self, folder: str, seconds: float, is_wanted: Callable[[], bool] = lambda: True) -> None:
        copy_included(self.checkout, self.worktree)
        self.copy_environments()
        if self.setup:
            self.set_up(self.setup, folder, seconds, is_wanted)
