"""Prove a terminal in a scratch pane, with a small echoing program in place of the agent."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from fleet import terminals
from fleet.actions import start
from fleet.agents.claude.commands import Command
from fleet.system import programs, times
from fleet.system.errors import FleetError
from fleet.system.process_id import ProcessId
from fleet.terminals.base import ENTER, ESCAPE, Pane, Terminal

Step = Literal["open", "find", "read", "keys", "type", "focus", "close"]
Watcher = Callable[[], str]  # the screen of a client that is attached to the terminal

PATIENCE = 10  # seconds
# It shows its mark, as its title too, and then the bytes that it gets in hex. It ends by itself if fleet is killed.
ECHO = """
import os, signal, sys, tty
signal.alarm(120)
tty.setraw(0)
mark = sys.argv[1]
os.write(1, f"\\x1b]2;{mark}\\a\\r\\n{mark}: fleet tests this pane, which you can close afterwards\\r\\n".encode())
while data := os.read(0, 999):
    os.write(1, data.hex().encode())
"""
SAMPLE = " -'a\" \\n $é漢;"
CONTROL_S = "\x13"


class Check(NamedTuple):
    step: Step
    ok: bool
    detail: str


class Trial:
    """One scratch pane. Each step returns what it found to work, or raises."""

    def __init__(self, terminal: Terminal, watcher: Watcher | None) -> None:
        self.terminal, self.watcher = terminal, watcher
        self.mark = f"fleet-test-{os.urandom(3).hex()}"
        self.process: ProcessId | None = None
        self.found: Pane | FleetError = FleetError("no pane was opened")

    @property
    def pane(self) -> Pane:
        if isinstance(self.found, FleetError):
            raise self.found
        return self.found

    def look_up(self, started: start.Started) -> None:
        """While the starter still waits: the variables of a process in mid-exec cannot be read."""
        self.process = started.process
        try:
            self.found = terminals.find(started.process["pid"], {})
        except FleetError as error:
            self.found = error

    def shows(self, text: str) -> bool:
        return times.until(lambda: text in "".join(self.pane.read().split()), PATIENCE)

    def open(self) -> str:
        command = Command([sys.executable, "-I", "-c", ECHO, self.mark], os.getcwd(), {})
        start.hand_over(command, self.terminal.open, "fleet-test", self.look_up)
        return "opens a pane"

    def find(self) -> str:
        if self.pane.terminal != self.terminal.NAME:
            raise FleetError(f"its pane was taken for one of {self.pane.terminal}'s")
        return "finds the pane of a process" if self.pane.types else "finds it; as expected, it cannot be typed into"

    def read(self) -> str:
        if not self.shows(self.mark):
            raise FleetError("its screen does not show what the program wrote")
        return "reads its screen"

    def type(self) -> str:
        text = f"\x1b[200~{SAMPLE}\n\x1b[201~\x1b[13u" if self.pane.escapes else SAMPLE
        self.pane.type(text)
        if not self.shows(text.encode().hex()):
            raise FleetError("text does not arrive as it was sent")
        return "types text unchanged"

    def keys(self) -> str:
        pressed = ENTER + CONTROL_S + ESCAPE
        for key in pressed:
            self.pane.key(key)
        if not self.shows(pressed.encode().hex()):
            raise FleetError("Enter, Ctrl-S and Esc do not arrive as they were sent")
        return "presses Enter, Ctrl-S and Esc"

    def focus(self) -> str:
        for _ in range(2):  # the second time, it has the focus already
            self.pane.focus(watch=False)
        watcher = self.watcher
        if not watcher:
            return "takes the request to bring it to the front"
        if not times.until(lambda: self.mark in watcher(), PATIENCE):
            raise FleetError("an attached client was not shown the pane")
        return "brings it to the front"

    def is_gone(self) -> bool:
        try:
            return self.mark not in self.pane.read()
        except FleetError:
            return True

    def close(self) -> str:
        if self.process and not programs.end(self.process, signal.SIGTERM, PATIENCE):
            raise FleetError("the scratch program did not end")
        if isinstance(self.found, FleetError):
            return "ends its program; the pane may stay open"
        with suppress(FleetError):  # its terminal may have closed it meanwhile
            self.pane.remove(self.mark)
        if self.pane.types and times.until(self.is_gone, PATIENCE):
            return "ends its program, and the pane is gone"
        return "ends its program; the pane has stayed open" if self.pane.types else "ends its program"

    def attempt(self, step: Step, action: Callable[[], str]) -> Check:
        try:
            return Check(step, True, action())
        except (FleetError, OSError) as error:
            return Check(step, False, str(error))

    def use(self, with_focus: bool) -> Iterator[Check]:
        """Every step between opening and closing that this terminal has."""
        yield (found := self.attempt("find", self.find))
        if not found.ok:
            return
        if self.pane.types:
            yield self.attempt("read", self.read)
            yield self.attempt("keys", self.keys)
            yield self.attempt("type", self.type)
        if with_focus:
            yield self.attempt("focus", self.focus)


def prove(terminal: Terminal, watcher: Watcher | None = None, *, thorough: bool = False) -> Iterator[Check]:
    """Unless it is `thorough`, the focus stays where it is, and only a failure to close is reported."""
    trial = Trial(terminal, watcher)
    try:
        yield (opened := trial.attempt("open", trial.open))
        if opened.ok:
            yield from trial.use(with_focus=thorough)
    finally:
        closed = trial.attempt("close", trial.close)
    if opened.ok and (thorough or not closed.ok):
        yield closed
