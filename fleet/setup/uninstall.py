"""Take out what fleet-install set up, and say what stays. Each step gives a result."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from fleet.actions.results import Outcome
from fleet.agents.claude import settings as agent_settings
from fleet.backlog import person as backlog
from fleet.model.event import Result
from fleet.model.settings import Settings
from fleet.model.task import Task
from fleet.night import awake, person
from fleet.setup import config, install, package, probe
from fleet.store import database, goals, jobs, machine, runs, tasks
from fleet.system import errors, paths, processes
from fleet.system.errors import FleetError
from fleet.system.text import counted


def hooks(account: str, dry_run: bool) -> Outcome:
    if not dry_run:
        agent_settings.clean_backups(agent_settings.path_in(account))
    return install.put_hooks(account, None, dry_run)


def what_stays(accounts: list[str]) -> list[str]:
    every_run = runs.every()
    data = {
        paths.state_dir(): "the store and the logs",
        paths.cache_dir(): "a cache",
        paths.config_file(): "your settings",
    }
    if unfinished := [task for task in tasks.every() if task["worktree"] and not task["removed"]]:
        data[paths.worktrees_dir()] = f"the work of {counted(len(unfinished), 'unfinished task')}"
    data |= {f"{run['cwd']}/.fleet": "ledgers" for run in every_run.values()}
    for account in accounts:
        data |= dict.fromkeys(agent_settings.backups(agent_settings.path_in(account)), "a backup")
    left = [f"{paths.tilde(path)} ({what})" for path, what in data.items() if os.path.exists(path)]
    own = [session for session, run in every_run.items() if run["own"] and processes.lives(run["own"])]
    return left + [f"the running session {session[:8]}" for session in own]


def open_tasks() -> list[Task]:
    """The queued first, so that none takes a slot that a running one leaves."""
    return [task for status in ("queued", "running") for task in tasks.unfinished() if task["status"] == status]


def cancel_tasks(settings: Settings, dry_run: bool) -> Outcome:
    """They would start and work with nothing to look after them."""
    found, refusals = open_tasks(), []
    if dry_run:
        return Outcome("tasks", f"would cancel {counted(len(found), 'task')}, and end the sessions of those that run")
    for task in found:
        try:
            backlog.cancel(task, settings)
        except FleetError as error:
            refusals.append(f"{task['name']} goes on, as {error}")
    if refusals:
        raise FleetError("; ".join(refusals), "fleet-tasks")
    return Outcome("tasks", f"cancelled {counted(len(found), 'task')}, whose work is kept")


def end_work(accounts: list[str], dry_run: bool) -> Outcome:
    """Cancel the jobs, end the runs and the driving, and say what stays."""
    waiting, left = jobs.active(), ", ".join(what_stays(accounts)) or "nothing"
    if dry_run:
        return Outcome("jobs", f"would cancel {len(waiting)} jobs, and leave in place: {left}")
    for session in {*(job["session"] for job in waiting), *runs.every_unattended(), *goals.being_driven()}:
        person.end_all(session, "fleet was uninstalled")
    awake.release()
    probe.withdraw()
    machine.put_installed_at(None)
    machine.put_hooked_accounts([])
    return Outcome("jobs", f"cancelled {len(waiting)} jobs. Left in place: {left}")


def the_package() -> Outcome:
    return Outcome("package", "the commands stay until you remove the package", package.removal())


def run(dry_run: bool) -> Iterator[Result]:
    """Neither wrong settings nor a broken store stand in its way, and it makes no store where there is none."""
    settings, faults = config.read()
    for fault in faults:
        errors.warn(fault)
    database.dispensable = True
    database.on_spare = not os.path.exists(paths.store_file())
    database.check()
    accounts = list(dict.fromkeys([*settings["scan.config_dirs"], *machine.hooked_accounts()]))
    steps: list[Callable[[], Outcome]] = [
        *(partial(hooks, account, dry_run) for account in accounts),
        partial(install.completions, True, dry_run),
        partial(install.scheduler, settings, "none", dry_run),
        partial(end_work, accounts, dry_run),
        the_package,
    ]
    if open_tasks():
        steps.insert(0, partial(cancel_tasks, settings, dry_run))
    for step in steps:
        yield install.attempt("uninstall", step, dry_run)
