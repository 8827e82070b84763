"""Ghostty on macOS. Its screen cannot be read, and only releases after 1.3.1 tell a pane's tty."""

import shlex
import shutil
from collections.abc import Mapping, Sequence

from fleet.system.errors import FleetError
from fleet.terminals import applescript
from fleet.terminals.base import Occupant, Pane

NAME, APP = "ghostty", applescript.Application("Ghostty", "com.mitchellh.ghostty")
TYPES = False
NO_TTY = "no tty"
ON_TTY = f"""
repeat with t in terminals
try
set d to tty of t
on error
return "{NO_TTY}"
end try
if d is item 1 of argv then
{{}}
return "ok"
end if
end repeat
"""
OPEN = """
set c to new surface configuration
set initial working directory of c to item 2 of argv
set command of c to item 1 of argv
new window with configuration c
return "ok"
"""
REMOVE = """
repeat with t in terminals
if name of t is item 1 of argv then
close t
return "ok"
end if
end repeat
"""


class Surface(Pane):
    terminal, types = NAME, TYPES

    def __init__(self, tty: str) -> None:
        self.tty = tty

    def focus(self, watch: bool) -> None:
        applescript.demand(APP, ON_TTY.format("focus t"), self.tty)

    def remove(self, mark: str) -> None:
        applescript.tell(APP, REMOVE, mark)


def around(env: Mapping[str, str]) -> bool:
    """cmux is built on it, and on Linux it cannot be scripted."""
    return env.get("TERM_PROGRAM") == "ghostty" and not env.get("CMUX_SURFACE_ID") and bool(shutil.which("osascript"))


def find(occupant: Occupant) -> Pane | None:
    answer = applescript.tell(APP, ON_TTY.format("get id of t"), occupant.tty)
    if answer == NO_TTY:
        raise FleetError("this Ghostty does not tell which pane has which tty, as releases after 1.3.1 do")
    return Surface(occupant.tty) if answer else None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    # Its `exec -l` puts a dash before the program's name, by which Python would look for its virtual environment.
    applescript.demand(APP, OPEN, shlex.join(["/usr/bin/env", *argv]), cwd)
