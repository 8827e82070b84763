"""Set fleet up for this user, or take it out again. Each step gives a result."""

import difflib
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import psutil

from fleet import Json, completion, paths, programs, store, text
from fleet.actions.act import Outcome, report
from fleet.claude import launch, registry, settings
from fleet.errors import FleetError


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


def run(config: Json, remove: bool, dry_run: bool) -> Iterator[Json]:
    action = "uninstall" if remove else "install"
    store.get(store.OURS, "installed")  # a store that cannot be used stops this before it begins
    steps: list[Callable[[], Outcome]] = [partial(hooks, one, remove, dry_run) for one in config["scan.config_dirs"]]
    steps.append(partial(completions, remove, dry_run))
    for step in steps:
        try:
            outcome = step()
        except (FleetError, OSError) as error:
            yield report(None, action, FleetError(str(error), getattr(error, "hint", None)), "human", dry_run)
            if not remove:
                return
        else:
            yield report(None, action, outcome, "human", dry_run)
    if not dry_run:
        store.put(store.OURS, "installed", None if remove else store.get(store.OURS, "installed") or time.time())
        for account in [] if remove else config["scan.config_dirs"]:
            adopt(account)
