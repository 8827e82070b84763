"""Ghostty on macOS. Its screen cannot be read, and only releases after 1.3.1 tell a pane's tty."""

import shlex
import shutil
from collections.abc import Mapping, Sequence

from fleet.terminals import applescript
from fleet.terminals.base import Occupant, Pane

NAME, BUNDLE = "ghostty", "com.mitchellh.ghostty"
TYPES = False
ON_TTY = """
repeat with t in terminals
try
if tty of t is item 1 of argv then
{}
return "ok"
end if
end try
end repeat
"""
OPEN = """
set c to new surface configuration
set initial working directory of c to item 2 of argv
set command of c to item 1 of argv
new window with configuration c
return "ok"
"""


class Surface(Pane):
    terminal, types = NAME, TYPES

    def __init__(self, tty: str) -> None:
        self.tty = tty

    def focus(self, watch: bool) -> None:
        applescript.demand(BUNDLE, ON_TTY.format("focus t"), self.tty)


def around(env: Mapping[str, str]) -> bool:
    """cmux is built on it, and on Linux it cannot be scripted."""
    return env.get("TERM_PROGRAM") == "ghostty" and not env.get("CMUX_SURFACE_ID") and bool(shutil.which("osascript"))


def find(occupant: Occupant) -> Pane | None:
    return Surface(occupant.tty) if applescript.tell(BUNDLE, ON_TTY.format("get id of t"), occupant.tty) else None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    applescript.demand(BUNDLE, OPEN, shlex.join(argv), cwd)
