"""Prove a terminal in a scratch pane, with a small echoing program in place of the agent."""

import os
import signal
import sys
from collections.abc import Iterator

from fleet import terminals
from fleet.actions import start
from fleet.agents.claude.commands import Command
from fleet.system import programs, times
from fleet.system.errors import FleetError
from fleet.terminals.base import ENTER, ESCAPE, Terminal

ECHO = """
import os, signal, tty
signal.alarm(60)
tty.setraw(0)
os.write(1, b"\\r\\nfleet tests this pane\\r\\n")
while data := os.read(0, 999):
    os.write(1, data.hex().encode())
"""
SAMPLE = "-'a\" \\n $é;"


def prove(terminal: Terminal) -> Iterator[str]:
    """Each thing that works, until one does not."""
    command, found = Command([sys.executable, "-c", ECHO], os.getcwd(), {}), []

    def find_pane(started: start.Started) -> None:
        """While the starter still waits: the variables of a process in mid-exec cannot be read."""
        found.append(terminals.find(started.process["pid"], {}))

    process = start.hand_over(command, terminal.open, "fleet-test", find_pane).process
    pane = found[0]
    try:
        yield "opens a pane"
        yield f"confirms it as {pane.terminal}'s"
        if not pane.types:
            yield "cannot be typed into, as expected; tmux inside it can"
            return
        if not times.until(lambda: "fleet tests this pane" in pane.read(), 10):
            raise FleetError("its screen cannot be read")
        yield "reads its screen"
        text = f"\x1b[200~{SAMPLE}\n\x1b[201~" if pane.escapes else f" {SAMPLE}"
        pane.type(text)
        for key in ENTER, ESCAPE:
            pane.key(key)
        if not times.until(lambda: (text + ENTER + ESCAPE).encode().hex() in "".join(pane.read().split()), 10):
            raise FleetError("text and keys do not arrive as they were sent")
        yield "types text and keys unchanged"
    finally:
        programs.end(process, signal.SIGTERM, 5)
