"""Set fleet up for this user. Each step gives a result."""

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
from fleet.model.machine import Scheduled
from fleet.model.rules import pace
from fleet.model.settings import Settings
from fleet.schedulers import Scheduler
from fleet.schedulers.entry import Entry
from fleet.sessions import scan
from fleet.setup import completion, package
from fleet.store import database, machine, notes
from fleet.system import panes, paths, text, times
from fleet.system.errors import FleetError
from fleet.terminals import orca

NEEDED = (PROGRAM, "tmux", "git", "node", "jq", "curl", "kitty", "wezterm", "zellij", "cmux", orca.PROGRAM)
GET_CRON = "get cron from your package manager, and run fleet-install again"
USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
KEPT = ("HOME", "TZ", accounts.VARIABLE, "TMUX_TMPDIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def hook_program(account: str) -> str:
    return package.path_to_record("fleet-hook", agent_settings.program_in(agent_settings.path_in(account)))


def put_hooks(account: str, program: str | None, dry_run: bool) -> Outcome:
    """Have the account's settings call this hook program, or none of fleet's."""
    path = agent_settings.path_in(account)
    before, after = agent_settings.edit(path, program)
    if before == after:
        return Outcome("hooks", f"{paths.tilde(path)} is as it should be")
    if dry_run:
        difference = difflib.unified_diff(before.splitlines(True), after.splitlines(True), path, path, n=1)
        print(text.visible("".join(difference)), file=sys.stderr)
        return Outcome("hooks", f"would change {paths.tilde(path)}")
    if not program:
        agent_settings.write(path, after)
        return Outcome("hooks", f"removed from {paths.tilde(path)}")
    backup = agent_settings.back_up(path, time.strftime("%Y%m%d-%H%M%S-") + os.urandom(2).hex())
    agent_settings.write(path, after)
    done = f"added to {paths.tilde(path)}"
    return Outcome("hooks", f"{done}; the backup is {os.path.basename(backup)}" if backup else done)


def hooks(account: str, dry_run: bool) -> Outcome:
    outcome = put_hooks(account, hook_program(account), dry_run)
    if not dry_run:
        machine.put_hooked_accounts(sorted({*machine.hooked_accounts(), account}))
    return outcome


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
    return Outcome("completions", "written for bash, zsh and fish", f"in .zshrc, before compinit: fpath+=({folder})")


def sweep_env(settings: Settings) -> dict[str, str]:
    """What a sweep needs of this shell. cron's lines are short, so its PATH has only the folders that matter."""
    needed = [*NEEDED, settings["spawn.command"][0]]
    if notifier := settings["notify.command"]:
        needed.append(notifier[0])
    lasting = panes.lasting_folders(os.get_exec_path())
    programs_found = (shutil.which(name, path=os.pathsep.join(lasting)) for name in needed)
    used = {os.path.dirname(found) for found in programs_found if found}
    folders = [folder for folder in lasting if folder.rstrip("/") in used and os.path.isabs(folder)]
    path = os.pathsep.join(dict.fromkeys([*folders, *USUAL_PATH]))
    language = os.environ.get("LANG") or ("en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8")
    return {"PATH": path, "LANG": language} | {name: os.environ[name] for name in KEPT if os.environ.get(name)}


def interval(settings: Settings) -> str:
    minutes, wanted = pace.sweep_minutes(settings), settings["sweep.every"]
    if wanted == 60 * minutes:
        return f"every {minutes}m"
    given = f"{wanted:g}s" if wanted % 60 else times.countdown(wanted)
    return f"every {minutes}m. Warning: sweep.every is {given}, but a scheduler takes only whole minutes from 1 to 30"


def schedule(chosen: Scheduler, settings: Settings) -> Scheduled:
    before = machine.scheduler()
    program = package.path_to_record("fleet-sweep", before.get("program") if before else None)
    entry = Entry(program, sweep_env(settings), pace.sweep_minutes(settings))
    paths.private(os.path.dirname(chosen.trace_file()))
    paths.replace(chosen.trace_file(), b"", durable=False)
    chosen.install(entry)
    return {"name": chosen.NAME, "env": entry.env, "program": entry.program, "minutes": entry.minutes}


def recorded_scheduler() -> Scheduler | None:
    scheduled = machine.scheduler()
    return schedulers.NAMED[scheduled["name"]] if scheduled else None


def usual_scheduler() -> Scheduler | None:
    """The one that runs the sweep now, or else the best that there is."""
    present = recorded_scheduler() or next((one for one in schedulers.ALL if one.installed()), None)
    if present and not present.available():
        why = f"{present.NAME} runs the sweep, but this shell cannot reach it"
        raise FleetError(why, "choose another with --scheduler; or, after su or sudo, log in anew")
    return present or next((one for one in schedulers.ALL if one.available()), None)


def scheduler(settings: Settings, name: str | None, dry_run: bool) -> Outcome:
    """Make `name`, or else the usual one, the only scheduler that runs the sweep."""
    chosen, recorded = schedulers.NAMED.get(name) if name else usual_scheduler(), recorded_scheduler()
    stale = [one for one in schedulers.ALL if one is not chosen and (one is recorded or one.installed())]
    if dry_run and chosen:
        return Outcome("scheduler", f"would sweep with {chosen.NAME} {interval(settings)}")
    if dry_run:
        return Outcome("scheduler", f"would remove the sweep from {stale[0].NAME}" if stale else "would set none up")
    if chosen:
        machine.put_scheduler(schedule(chosen, settings))
    for one in stale:
        one.remove()
    if not chosen:
        machine.put_scheduler(None)
    machine.put_probe(None)
    machine.put_notifier_test(None)
    for trace in {one.trace_file() for one in schedulers.ALL} - {chosen.trace_file() if chosen else None}:
        with suppress(FileNotFoundError):
            os.unlink(trace)
    if chosen:
        return Outcome("scheduler", f"{chosen.NAME} runs fleet-sweep {interval(settings)}", "fleet-doctor")
    if name:
        return Outcome("scheduler", f"removed from {stale[0].NAME}" if stale else "none")
    return Outcome("scheduler", "none found, so a long wait ends only when something runs fleet-sweep", GET_CRON)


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
        result = attempt("install", partial(hooks, account, dry_run), dry_run)
        yield result
        if not result["ok"]:  # the rest is no use without hooks
            return
    if not dry_run:
        machine.put_installed_at(machine.installed_at() or time.time())
        adopt(settings)
    yield attempt("install", partial(completions, False, dry_run), dry_run)
    yield attempt("install", partial(scheduler, settings, scheduler_name, dry_run), dry_run)
