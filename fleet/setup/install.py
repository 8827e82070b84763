"""Set fleet up for this user, or take it out again. Each step gives a result."""

import difflib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from fleet import schedulers
from fleet.actions import launches
from fleet.actions.results import Outcome, report
from fleet.agents.claude import PROGRAM, accounts, flags
from fleet.agents.claude import settings as agent_settings
from fleet.model.event import Action, Result
from fleet.model.rules import pace
from fleet.model.settings import Settings
from fleet.night import awake, person
from fleet.sessions import scan
from fleet.setup import completion
from fleet.store import database, goals, jobs, machine, notes, runs
from fleet.system import paths, processes, programs, text, times
from fleet.system.errors import FleetError
from fleet.terminals import orca

NEEDED = (PROGRAM, "tmux", "git", "node", "kitty", "wezterm", "zellij", "cmux", orca.PROGRAM)
USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
KEPT = ("HOME", "TZ", accounts.VARIABLE, "TMUX_TMPDIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def hooks(account: str, remove: bool, dry_run: bool) -> Outcome:
    path = agent_settings.path_in(account)
    before, after = agent_settings.edit(path, None if remove else programs.sibling("fleet-hook"))
    if before == after:
        return Outcome("hooks", f"{paths.tilde(path)} is as it should be")
    if dry_run:
        difference = difflib.unified_diff(before.splitlines(True), after.splitlines(True), path, path, n=1)
        print(text.visible("".join(difference)), file=sys.stderr)
        return Outcome("hooks", f"would change {paths.tilde(path)}")
    backup = agent_settings.write(path, after, time.strftime("%Y%m%d-%H%M%S-") + os.urandom(2).hex())
    done = f"{'removed from' if remove else 'added to'} {paths.tilde(path)}"
    return Outcome("hooks", f"{done}; the backup is {os.path.basename(backup)}" if backup else done)


def adopt(settings: Settings) -> None:
    """Record the launch of each session that began before the hooks were there. They will see it end."""
    for session, facts in scan.gather(settings, time.time()).items():
        launch = launches.learn(facts, settings)["notes"]["launch"]
        hooked = launch and not agent_settings.against_hooks(launch["account"], launch["cwd"])
        if facts["holder"] and launch and hooked and flags.runs_hooks(launch["flags"]):
            notes.put_start(session, time.time(), None)


def completions(remove: bool, dry_run: bool) -> Outcome:
    files = {path: content for path, content in completion.files().items() if completion.replaceable(path)}
    if dry_run:
        return Outcome("completions", f"would {'remove' if remove else 'write'} {len(files)} files")
    if remove:
        for path in files:
            with suppress(FileNotFoundError):
                os.unlink(path)
        return Outcome("completions", "removed")
    for path, content in files.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        paths.replace(path, content.encode(), 0o644, durable=False)
    folder = paths.tilde(paths.xdg("XDG_DATA_HOME", "~/.local/share")) + "/zsh/site-functions"
    return Outcome("completions", "written for bash, zsh and fish", f"fpath+=({folder})  # in .zshrc, before compinit")


def sweep_env(settings: Settings) -> dict[str, str]:
    """What a sweep needs of this shell. cron's lines are short, so its PATH has only the folders that matter."""
    needed = [*NEEDED, settings["spawn.command"][0]]
    if notifier := settings["notify.command"]:
        needed.append(notifier[0])
    used = {os.path.dirname(found) for found in map(shutil.which, needed) if found}
    folders = [folder for folder in os.get_exec_path() if folder.rstrip("/") in used and os.path.isabs(folder)]
    path = os.pathsep.join(dict.fromkeys([*folders, *USUAL_PATH]))
    language = os.environ.get("LANG") or ("en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8")
    return {"PATH": path, "LANG": language} | {name: os.environ[name] for name in KEPT if os.environ.get(name)}


def interval(settings: Settings) -> str:
    minutes, wanted = pace.sweep_minutes(settings), settings["sweep.every"]
    if wanted == 60 * minutes:
        return f"every {minutes}m"
    given = f"{wanted:g}s" if wanted % 60 else times.countdown(wanted)
    return f"every {minutes}m. Warning: sweep.every is {given}, but a scheduler takes only whole minutes from 1 to 30"


def scheduler(settings: Settings, name: str | None, dry_run: bool) -> Outcome:
    """Make `name`, or else the best that there is, the one scheduler that runs the sweep."""
    if name:
        chosen = next((one for one in schedulers.ALL if name == one.NAME), None)
    else:
        chosen = next((one for one in schedulers.ALL if one.available()), None)
    if dry_run:
        return Outcome(
            "scheduler", f"would sweep with {chosen.NAME} {interval(settings)}" if chosen else "would set none up"
        )
    if chosen:
        chosen.install([programs.sibling("fleet-sweep"), "--log"], sweep_env(settings), pace.sweep_minutes(settings))
    stale = [one for one in schedulers.ALL if one is not chosen and one.installed()]
    for one in stale:
        one.remove()
    machine.put_scheduler({"name": chosen.NAME, "env": sweep_env(settings)} if chosen else None)
    if chosen:
        return Outcome("scheduler", f"{chosen.NAME} runs fleet-sweep {interval(settings)}", "fleet-doctor")
    if name:
        return Outcome("scheduler", f"removed from {stale[0].NAME}" if stale else "none")
    return Outcome("scheduler", "none found, so a long wait ends only when something runs fleet-sweep", "install cron")


def leftovers(settings: Settings, dry_run: bool) -> Outcome:
    """Cancel the jobs, end the runs and the driving, and say what stays."""
    waiting, every_run = jobs.active(), runs.every()
    if dry_run:
        return Outcome("jobs", f"would cancel {len(waiting)} jobs")
    own = [session for session, run in every_run.items() if run["own"] and processes.lives(run["own"])]
    for session in {*(job["session"] for job in waiting), *runs.every_unattended(), *goals.being_driven()}:
        person.end_all(session, "fleet was uninstalled")
    awake.release()
    files = [paths.state_dir(), paths.cache_dir(), paths.config_file()]
    left = [paths.tilde(path) for path in files if os.path.exists(path)]
    left.append(f"the backups of {agent_settings.FILE}")
    left += sorted({paths.tilde(run["cwd"]) + "/.fleet" for run in every_run.values()})
    left += [f"the running session {session[:8]}" for session in own]
    return Outcome("jobs", f"cancelled {len(waiting)} jobs. Left in place: {', '.join(left)}")


def attempt(action: Action, step: Callable[[], Outcome], dry_run: bool) -> Result:
    try:
        outcome: Outcome | FleetError = step()
    except FleetError as error:
        outcome = error
    except OSError as error:
        outcome = FleetError(str(error))
    return report(None, action, outcome, "human", dry_run)


def install(settings: Settings, scheduler_name: str | None, dry_run: bool) -> Iterator[Result]:
    database.check()  # a store that cannot be used stops this before it begins
    for account in settings["scan.config_dirs"]:
        result = attempt("install", partial(hooks, account, False, dry_run), dry_run)
        yield result
        if not result["ok"]:  # the rest is no use without hooks
            return
    if not dry_run:
        machine.put_installed_at(machine.installed_at() or time.time())
        adopt(settings)
    yield attempt("install", partial(completions, False, dry_run), dry_run)
    yield attempt("install", partial(scheduler, settings, scheduler_name, dry_run), dry_run)


def uninstall(settings: Settings, dry_run: bool) -> Iterator[Result]:
    database.dispensable = True
    database.check()
    for account in settings["scan.config_dirs"]:
        yield attempt("uninstall", partial(hooks, account, True, dry_run), dry_run)
    yield attempt("uninstall", partial(completions, True, dry_run), dry_run)
    yield attempt("uninstall", partial(scheduler, settings, "none", dry_run), dry_run)
    yield attempt("uninstall", partial(leftovers, settings, dry_run), dry_run)
    if not dry_run:
        machine.put_installed_at(None)
