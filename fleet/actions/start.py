"""Start the agent, in a new pane or else in the background, and see it come up."""

import json
import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from fleet import terminals
from fleet.actions import launches
from fleet.actions.act import Act
from fleet.agents.claude import NAME, background, commands, screen
from fleet.agents.claude.commands import Command
from fleet.model.rules import busy
from fleet.store import notes, runs
from fleet.system import processes, programs, times
from fleet.system.errors import FleetError
from fleet.system.process_id import ProcessId
from fleet.terminals import tmux
from fleet.terminals.base import Pane

STARTUP = 60  # seconds
NO_LAUNCH = "fleet does not know how it was started"

Opener = Callable[[Sequence[str], str, str], Pane | None]


class Stuck(FleetError):
    """It came up to a question that only a person may answer."""


class NoLaunch(FleetError):
    """fleet does not know how a dead session was started."""


class Died(FleetError):
    """It ended before it was up."""


class Started(NamedTuple):
    process: ProcessId
    pane: Pane | None


def socket_folder() -> tempfile.TemporaryDirectory[str]:
    """A private one. A socket's whole path can have 103 bytes on macOS, and 107 on Linux."""
    parent = tempfile.gettempdir()
    return tempfile.TemporaryDirectory(prefix="fleet", dir=parent if len(os.fsencode(parent)) <= 50 else "/tmp")


def hand_over(command: Command, opener: Opener, title: str, before: Callable[[Started], None]) -> Started:
    """Open a pane on the starter and, after `before`, tell that what to become."""
    with socket_folder() as folder, socket.socket(socket.AF_UNIX) as door:
        door.bind(f"{folder}/s")
        door.listen()
        door.settimeout(STARTUP / 2)
        plain_title = re.sub(r"[^\w-]+", "-", title).strip("-")[:40] or "fleet"
        pane = opener([sys.executable, "-P", "-m", "fleet.system.starter", f"{folder}/s"], command.cwd, plain_title)
        try:
            line = door.accept()[0]
        except TimeoutError:
            raise FleetError("the new pane did not start") from None
        with line, line.makefile("rb") as heard:
            process = processes.identify(int(heard.readline()))
            with suppress(FleetError):
                pane = pane or terminals.find(process["pid"], {})
            before(Started(process, pane))
            order = {"argv": command.argv, "cwd": command.cwd, "env": command.env}
            line.sendall(json.dumps(order).encode())
    return Started(process, pane)


def is_up(act: Act) -> bool:
    return busy.status_of(act.process()) not in (None, "unknown")


def read(pane: Pane | None) -> str:
    with suppress(FleetError):
        return pane.read() if pane else ""
    return ""


def last_words(pane: Pane | None) -> str:
    return " ".join(re.sub("Pane is dead.*", "", read(pane)).split())[-300:]


def note_own_process(act: Act) -> None:
    process = act.process()
    runs.note_opened(act.id, processes.identify(process["pid"]) if process and process["pid"] else None)


def in_pane(act: Act, command: Command, opener: Opener, title: str) -> None:
    def counts_as_live(started: Started) -> None:
        if started.pane:
            started.pane.linger(True)
        hint = started.pane.hint() if started.pane else None
        notes.put_starting(act.id, {"process": started.process, "until": 0, "cwd": command.cwd, "hint": hint})

    process, pane = hand_over(command, opener, title, counts_as_live)
    try:
        times.until(lambda: is_up(act) or not processes.lives(process) or screen.blocker(read(pane)), STARTUP, 0.05)
        if not is_up(act) and processes.lives(process):
            where = screen.blocker(read(pane)) or "something that fleet does not know"
            raise Stuck(f"it stopped at {where}, which only you can answer", pane.hint() if pane else None)
        if act.actor == "auto":
            note_own_process(act)  # first, as the agent's own hook does so only while it counts as starting
        notes.put_starting(act.id, None)
        if not is_up(act):
            said = times.until(lambda: last_words(pane), 1)
            raise Died(f"{NAME} ended at once: {said}" if said else f"{NAME} ended at once")
    finally:
        if pane:
            pane.linger(False)


@contextmanager
def counted_as_live(act: Act, seconds: float) -> Iterator[None]:
    """While fleet runs a process on the session whose pid it does not know."""
    notes.put_starting(act.id, {"process": None, "until": time.time() + seconds, "cwd": None, "hint": None})
    try:
        yield
    finally:
        notes.put_starting(act.id, None)


def plan(act: Act, mode: str | None = None, model: str | None = None, without_launch: bool = False) -> Command:
    """The command that reopens a dead session. Refuses one that may be live, or whose launch cannot be matched."""
    if act.session["process"]:
        act.known_process()
        raise FleetError("it has a live process")
    if other := launches.holder_elsewhere(act.id, act.session["account"]):
        raise FleetError(f"it is live: {other['process']['why']}")
    launch = launches.of_dead(act.facts)
    if not launch and not without_launch:
        raise NoLaunch(f"{NO_LAUNCH}, so a resume could lack its restrictions", commands.by_hand(act.session))
    return commands.again(act.facts, launch, act.settings, mode, model)


def reopen(act: Act, command: Command) -> None:
    """With no prompt, which is typed afterwards."""
    if shutil.which("tmux"):
        reopen_in_tmux(act, command)
    elif not act.session["transcript"]:
        raise FleetError("it has no conversation to resume, and tmux is not installed", "fleet-spawn")
    else:
        with counted_as_live(act, STARTUP):
            background.start(background.reopening(command, act.session), act.session["account"])
    act.look()


def reopen_in_tmux(act: Act, command: Command) -> None:
    try:
        in_pane(act, command, partial(tmux.open, apart=True), f"fleet-{act.id[:8]}")
    except Stuck as error:
        # Left open, it would count as live, and keep every later resume out.
        starting = notes.starting(act.id)
        if starting and starting["process"]:
            programs.end(starting["process"], signal.SIGKILL, 5)
        notes.put_starting(act.id, None)
        raise Stuck(str(error), commands.by_hand(act.session)) from None
