"""The checks that depend on who runs them: PATH, login, folders, terminals and notifications.

The doctor lists what tonight needs, and the probe tries each. None of this types into a session or changes one.
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from fleet import terminals
from fleet.actions import notify
from fleet.agents.claude import PROGRAM, health, registry, variables
from fleet.git import checkouts
from fleet.model.event import Finding, News
from fleet.model.probe import Needs, Reachable
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.setup.readiness import Line, findings_of, name_of
from fleet.store import machine, notes, tasks
from fleet.system import folders, paths, processes, programs, times
from fleet.system.errors import FleetError
from fleet.system.text import counted, few
from fleet.terminals.base import Refused, Unreachable

NOTIFIER_TRUSTED_FOR = 3600  # seconds, so that a phone does not ring each time that the doctor is run
SET_NOTIFIER = "set notify.command, as in fleet's docs/recipes.md, and run fleet-install again"


class Reach(NamedTuple):
    """The live sessions, as this process finds them."""

    found: list[Reachable]
    refusals: set[Line]


def refusal_of(error: FleetError) -> Line:
    why, _, fix = str(error).partition("; ")
    return Line(why, error.hint or fix or "see fleet's docs/terminals.md")


def reach_from_here(settings: Settings) -> Reach:
    reach = Reach([], set())
    for session in scan.recent(settings):
        process, launch = session["process"], notes.launch(session["id"])
        if not process or not process["pid"] or process["status"] == "unknown":
            continue
        if registry.in_background(process) or registry.embedded_in(process):
            continue
        pid, clues = process["pid"], launch["terminal"] if launch else {}
        try:
            pane = terminals.find(pid, clues)
        except Refused as error:
            reach.refusals.add(refusal_of(error))
        except Unreachable:
            continue  # as in an editor's terminal, where a hook wakes it
        else:
            name, found = name_of(session), processes.identify(pid)
            reach.found.append({"name": name, "process": found, "clues": clues, "terminal": pane.terminal})
    return reach


def check_refusals(reach: Reach) -> Iterator[Line]:
    """Terminals that refuse even this shell, and the setting that would let fleet in."""
    refusals = set(reach.refusals)
    try:
        if terminals.here():
            terminals.find(os.getpid(), {})
    except Refused as error:
        refusals.add(refusal_of(error))
    except Unreachable:
        pass
    yield from sorted(refusals) or [Line("no terminal refuses this shell")]


def folders_in_use(settings: Settings) -> list[str]:
    """Of the sessions that are live or have a job, and of the tasks. Other checks name those that are gone."""
    sessions = (facts["session"] for facts in scan.gather(settings, time.time(), scan.with_active_jobs()).values())
    places = {session["cwd"] for session in sessions if session["cwd"]}
    places |= {task["checkout"] for task in tasks.unfinished()}
    places |= {checkouts.main(top) for top in map(checkouts.root, places) if top}
    return sorted(filter(may_exist, places))


def may_exist(folder: str) -> bool:
    with suppress(folders.Denied):
        return folders.exists(folder)
    return True


def needs_of(settings: Settings, reach: Reach) -> Needs:
    return {
        "accounts": settings["scan.config_dirs"],
        "paying": sorted(name for name in os.environ if re.fullmatch(variables.PAYING, name)),
        "folders": folders_in_use(settings),
        "sessions": sorted(reach.found, key=lambda one: one["process"]["pid"]),
        "notifier": settings["notify.command"] or [],
    }


def check_tools(env: Mapping[str, str]) -> Iterator[Line]:
    for name in PROGRAM, "tmux", "git":
        if found := shutil.which(name, path=env.get("PATH", os.defpath)):
            yield Line(f"{name} is {paths.tilde(found)}")
        else:
            yield Line(f"{name} is not on the scheduler's PATH", f"install {name}, then run fleet-install again")


def check_login(needs: Needs, env: Mapping[str, str]) -> Iterator[Line]:
    lacking = ", ".join(name for name in needs["paying"] if name not in env)
    cause = f": a sweep does not have {lacking}" if lacking else ""
    for account in needs["accounts"]:
        if health.is_logged_in(account, env):
            yield Line(f"{paths.tilde(account)} is logged in without this shell's variables")
        else:
            yield Line(f"{paths.tilde(account)} is not logged in for the scheduler{cause}", health.LOG_IN)


def about_folder(folder: str, who: str) -> Line | None:
    try:
        if not folders.is_open(folder):
            return Line(f"for {who}, {paths.tilde(folder)} is not there", "mount it for your user, not for one login")
        if top := checkouts.root(folder):
            folders.is_open(checkouts.git_folder(top))
    except folders.Denied as error:
        return Line(f"for {who}, {error}", error.hint)
    return None


def check_folders(needs: Needs, who: str) -> Iterator[Line]:
    names = [paths.tilde(folder) for folder in needs["folders"]]
    faults = dict.fromkeys(filter(None, (about_folder(folder, who) for folder in needs["folders"])))
    yield from faults or [Line(f"{who} can read {few(names, 3)}" if names else "no session or task needs one")]


def about_terminal(terminal: str, sessions: list[Reachable], who: str) -> Line:
    """The first failure ends it, as each can take as long as a consent dialog is waited for."""
    for session in sessions:
        try:
            terminals.find(session["process"]["pid"], session["clues"]).read()
        except FleetError as error:
            cannot = f"{who} cannot reach {session['name']} in {terminal}"
            if isinstance(error, Refused):
                why, fix = refusal_of(error)
                return Line(f"{cannot}: {why}", fix)
            return Line(f"{cannot}: {error}", error.hint or "run fleet-install again, in that terminal")
    return Line(f"{who} reaches {counted(len(sessions), 'session')} in {terminal}")


def check_reach(needs: Needs, who: str) -> Iterator[Line]:
    live = [session for session in needs["sessions"] if processes.lives(session["process"])]
    for terminal in sorted({session["terminal"] for session in live}):
        yield about_terminal(terminal, [one for one in live if one["terminal"] == terminal], who)


def send_test(settings: Settings, fix: str) -> None:
    news: News = {"kind": "test", "key": "", "detail": "This is a test. Tonight's notifications will arrive here."}
    try:
        notify.deliver(settings, notify.notification(None, "doctor", news, None))
    except programs.Failed as error:
        raise FleetError(f"nobody would be notified: {error}", fix) from None


def check_desktop(settings: Settings) -> Iterator[Line]:
    """Only sending one shows whether anything listens."""
    send_test(settings, SET_NOTIFIER)
    unseen = "; if you saw none, allow Script Editor's in System Settings" if sys.platform == "darwin" else ""
    yield Line(f"the desktop took a test notification{unseen}")


def check_notifier(command: list[str], settings: Settings, is_scheduled: bool) -> Iterator[Line]:
    last, now = machine.notifier_test(), time.time()
    fix = "correct notify.command, then run fleet-install again"
    if not shutil.which(command[0]):
        yield Line(f"nobody would be notified: {command[0]} is not on the scheduler's PATH", fix)
    elif not is_scheduled:
        yield Line(f"{command[0]} is untried, as no scheduler is there to try it", "fleet-install")
    elif last and last["command"] == command and 0 <= now - last["at"] < NOTIFIER_TRUSTED_FOR:
        yield Line(f"{command[0]} took a test notification {times.span(now - last['at'])} ago")
    else:
        send_test(settings, fix)
        machine.put_notifier_test({"command": command, "at": now})
        yield Line(f"{command[0]} took a test notification")


def findings(needs: Needs, settings: Settings, env: Mapping[str, str], scheduler: str | None) -> Iterator[Finding]:
    """`scheduler` is the one that has started this process, if any has."""
    yield from findings_of("tools", check_tools(env))
    yield from findings_of("login", check_login(needs, env))
    yield from findings_of("folders", check_folders(needs, scheduler or "this shell"))
    if scheduler:
        yield from findings_of("reach", check_reach(needs, scheduler))
    if command := settings["notify.command"]:
        yield from findings_of("notify", check_notifier(command, settings, scheduler is not None))
    else:
        yield from findings_of("notify", check_desktop(settings))
