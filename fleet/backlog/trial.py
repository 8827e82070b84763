"""Try at bedtime what a task will do at night, in a scratch worktree: the set-up, the programs and the agent."""

import re
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress

from fleet.actions import rehearsal, start
from fleet.agents.claude import NAME, PROGRAM
from fleet.agents.claude.commands import Command
from fleet.backlog import deliver
from fleet.git import checkouts, commits, status
from fleet.goals import checks, shell, sites
from fleet.goals.furnishing import Furnishing
from fleet.goals.sites import Site
from fleet.model.launch import Launch
from fleet.model.task import Task
from fleet.system import locks, paths, secrets
from fleet.system.errors import FleetError
from fleet.system.text import few

CHANGES_THE_SEARCH = r"(^|[;&|(]\s*)(source|\.|eval|if|alias)\s|PATH=|\|\||\(\)|\binstall\b|\$\("
RUNS_OTHERS = r"(^|/)(make|npm|yarn|pnpm|just|python[\d.]*)$"
NOT_FOUND = (
    r"(?m)([\w.+-]+): (?:command )?not found$|^make: ([\w.+-]+): No such file|No module named (pytest|ruff|mypy)$"
)
GLIMPSE, ALL_GLIMPSES = 2, 6  # seconds for which one check runs, and all of them


def missing_program(check: str, site: Site, may_be_written: bool, known: dict[str, bool]) -> str | None:
    """A path may be that of a script which an earlier task writes."""
    first, *others = shell.programs(site.commands[check]) or [""]
    names = [first] if first and not re.search(r"^\s*(if|\w+ *\(\))|PATH=|\|\|", check) else []
    if not re.search(CHANGES_THE_SEARCH, check):
        names += [name for name in others if "/" not in name]
    for name in names:
        if re.fullmatch(r"[\w./+-]+", name) and not ("/" in name and may_be_written):
            if name not in known:
                known[name] = checks.is_found(name, site.cwd, site.env)
            if not known[name]:
                return name
    return None


def missing_inside(check: str, site: Site) -> str | None:
    """What `make` or `npm` starts shows only in a run, and then at once."""
    if not any(re.search(RUNS_OTHERS, name) for name in shell.programs(check)):
        return None
    with suppress(locks.Busy), checks.turn_in(checkouts.repository(site.top), 0):
        result = checks.run(check, site, GLIMPSE, lambda: True)
        found = re.search(NOT_FOUND, result["output"])
        if found and result["status"] not in (0, checks.TIMED_OUT):
            return next(filter(None, found.groups()))
    return None


def refuse_missing_programs(alike: list[Task], furnished: Furnishing) -> None:
    """Of tasks with one folder and one set-up."""
    commands = list(dict.fromkeys(check for task in alike for check in task["terms"].get("checks", [])))
    at_once = {check for task in alike if not task["after"] for check in task["terms"].get("checks", [])}
    site = sites.of(furnished.worktree, furnished.cwd(alike[0]["folder"]), commands, furnished.env)
    known, deadline = dict[str, bool](), time.monotonic() + ALL_GLIMPSES
    for check in commands:
        missing = missing_program(check, site, check not in at_once, known)
        if not missing and check in at_once and time.monotonic() < deadline:
            missing = missing_inside(check, site)
        if missing:
            where = "after the set-up" if furnished.setup else "in a new worktree"
            remedy = "install it with --setup, or name its folder in .worktreeinclude"
            why = f"{missing} is not found {where}"
            raise FleetError(f"the check {secrets.quoted(check)} cannot start, as {why}; {remedy}")


def default_mode(command: Command, launch: Launch, furnished: Furnishing, folder: str) -> str | None:
    """Refuses if the agent would stop at a question, as it does in a directory that it does not trust."""
    try:
        return rehearsal.mode_at_start(
            Command(command.argv, furnished.cwd(folder), furnished.moved(command.env)), launch
        )
    except start.Stuck as error:
        by_hand = f"cd {shlex.quote(launch['cwd'])} && {PROGRAM}"
        raise FleetError(f"in {paths.tilde(launch['cwd'])}, {error}. Start {NAME} there once", by_hand) from None


def warnings(task: Task, furnished: Furnishing) -> Iterator[str]:
    """Right after the set-up."""
    if furnished.setup and (names := status.uncommitted(furnished.worktree)):
        yield f"the set-up writes files that git does not ignore, and what it writes is not committed: {few(names)}"
    if trouble := commits.foreseen_trouble(furnished.worktree, deliver.message_for(task), furnished.env):
        yield f"tasks will be blocked at their commit, as {trouble}. A commit's message is its task's words"
