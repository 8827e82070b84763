"""Set fleet up for this user, or take it out again. Each step gives a result."""

import difflib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import psutil

from fleet import Json, schedulers
from fleet.actions.act import Outcome, report
from fleet.agents.claude import launch, registry, settings
from fleet.night import machine, queue, runs
from fleet.setup import completion
from fleet.store import database as store
from fleet.system import paths, processes, programs, text
from fleet.system.errors import FleetError
from fleet.terminals import orca


def hooks(account: str, remove: bool, dry_run: bool) -> Outcome:
    path = f"{account}/settings.json"
    before, content = settings.read(path)
    updated = settings.changed(content, {} if remove else settings.wanted(programs.sibling("fleet-hook")))
    if updated == content:
        return Outcome("hooks", f"{paths.tilde(path)} is as it should be")
    after = settings.dump(updated, before)
    if dry_run:
        difference = difflib.unified_diff(before.splitlines(True), after.splitlines(True), path, path, n=1)
        print(text.visible("".join(difference)), file=sys.stderr)
        return Outcome("hooks", f"would change {paths.tilde(path)}")
    backup = settings.write(path, after, time.strftime("%Y%m%d-%H%M%S-") + os.urandom(2).hex())
    done = f"{'removed from' if remove else 'added to'} {paths.tilde(path)}"
    return Outcome("hooks", done + (f"; the backup is {os.path.basename(backup)}" if backup else ""))


def adopt(account: str) -> None:
    """Record the launch of each session that began before the hooks were there."""
    for session, holder in registry.live(account)[0].items():
        if holder["process"]["status"] != "unknown" and not store.get(session, "launch"):
            with suppress(psutil.Error):
                store.put(session, "launch", launch.observe(holder["process"]["pid"], account))
                store.put(session, "started", time.time())


def completions(remove: bool, dry_run: bool) -> Outcome:
    files = {path: content for path, content in completion.files().items() if completion.replaceable(path)}
    if dry_run:
        return Outcome("completions", f"would {'remove' if remove else 'write'} {len(files)} files")
    for path, content in files.items():
        if remove:
            with suppress(FileNotFoundError):
                os.unlink(path)
        else:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            paths.replace(path, content.encode(), 0o644, durable=False)
    if remove:
        return Outcome("completions", "removed")
    folder = paths.tilde(paths.xdg("XDG_DATA_HOME", "~/.local/share")) + "/zsh/site-functions"
    return Outcome("completions", "written for bash, zsh and fish", f"fpath+=({folder})  # in .zshrc, before compinit")


def sweep_env(config: Json) -> dict[str, str]:
    """What a sweep needs of this shell. cron's lines are short, so its PATH has only the folders that matter."""
    needed = [
        "claude",
        "tmux",
        "git",
        "node",
        "kitty",
        "wezterm",
        "zellij",
        "cmux",
        orca.PROGRAM,
        config["spawn.command"][0],
        *(config["notify.command"] or [])[:1],
    ]
    used = {os.path.dirname(found) for name in needed if (found := shutil.which(name))}
    folders = [folder for folder in os.get_exec_path() if folder.rstrip("/") in used and os.path.isabs(folder)]
    kept = ("HOME", "TZ", "CLAUDE_CONFIG_DIR", "TMUX_TMPDIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
    path = os.pathsep.join(dict.fromkeys([*folders, "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"]))
    language = os.environ.get("LANG") or ("en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8")
    return {"PATH": path, "LANG": language} | {name: os.environ[name] for name in kept if os.environ.get(name)}


def scheduler(config: Json, name: str | None, dry_run: bool) -> Outcome:
    """Make `name`, or else the best that there is, the one scheduler that runs the sweep."""
    chosen = next((one for one in schedulers.ALL if (name == one.NAME if name else one.available())), None)
    minutes = min(30, max(1, round(config["sweep.every"] / 60)))
    if dry_run:
        return Outcome(
            "scheduler", f"would sweep with {chosen.NAME} every {minutes}m" if chosen else "would set none up"
        )
    if chosen:
        chosen.install([programs.sibling("fleet-sweep"), "--log"], sweep_env(config), minutes)
    stale = [one for one in schedulers.ALL if one is not chosen and one.installed()]
    for one in stale:
        one.remove()
    store.put(store.OURS, "scheduler", chosen and {"name": chosen.NAME, "env": sweep_env(config)})
    if chosen:
        return Outcome("scheduler", f"{chosen.NAME} runs fleet-sweep every {minutes}m", "fleet-doctor")
    if name:
        return Outcome("scheduler", f"removed from {stale[0].NAME}" if stale else "none")
    return Outcome("scheduler", "none found, so nothing is resumed until something runs fleet-sweep", "install cron")


def leftovers(config: Json, dry_run: bool) -> Outcome:
    """Cancel the jobs and end the runs, and say what stays."""
    waiting = queue.active()
    if dry_run:
        return Outcome("jobs", f"would cancel {len(waiting)} jobs")
    own = [
        session[:8]
        for session, run in store.every("run").items()
        if run["holder"] and run["own"] and processes.lives(run["holder"])
    ]
    for session in {job["id"] for job in waiting} | store.every("run").keys():
        queue.cancel(session, "fleet was uninstalled", time.time(), prompts_too=True)
        runs.person_is_back(session, "fleet was uninstalled", time.time())
    machine.keep_awake(config)
    folders = [paths.state_dir(), paths.cache_dir(), paths.config_file()]
    left = [paths.tilde(path) for path in folders if os.path.exists(path)] + ["the backups of settings.json"]
    left += sorted({paths.tilde(run["cwd"]) + "/.fleet" for run in store.every("run").values()})
    left += [f"the running session {session}" for session in own]
    return Outcome("jobs", f"cancelled {len(waiting)} jobs. Left in place: {', '.join(left)}")


def run(config: Json, scheduler_name: str | None, remove: bool, dry_run: bool) -> Iterator[Json]:
    action = "uninstall" if remove else "install"
    store.get(store.OURS, "installed")  # a store that cannot be used stops this before it begins
    steps: list[Callable[[], Outcome]] = [partial(hooks, one, remove, dry_run) for one in config["scan.config_dirs"]]
    steps.append(partial(completions, remove, dry_run))
    steps.append(partial(scheduler, config, "none" if remove else scheduler_name, dry_run))
    steps += [partial(leftovers, config, dry_run)] * remove
    for number, step in enumerate(steps):
        try:
            outcome = step()
        except (FleetError, OSError) as error:
            yield report(None, action, FleetError(str(error), getattr(error, "hint", None)), "human", dry_run)
            if not remove and number < len(config["scan.config_dirs"]):  # the rest is no use without hooks
                return
        else:
            yield report(None, action, outcome, "human", dry_run)
    if not dry_run:
        store.put(store.OURS, "installed", None if remove else store.get(store.OURS, "installed") or time.time())
        for account in [] if remove else config["scan.config_dirs"]:
            adopt(account)
