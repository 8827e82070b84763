"""Terminal.app. Its one way to type adds a Return before the screen can be checked, so fleet does not type."""

from collections.abc import Mapping, Sequence

from fleet.terminals import applescript
from fleet.terminals.base import Occupant, Pane, as_screen, typed

NAME, APP = "terminal", applescript.Application("Terminal", "com.apple.Terminal")
TYPES = False
# A window such as Settings has no tabs, and asking for them is an error.
EACH_TAB = """
repeat with w in windows
set n to 0
try
set n to count of tabs of w
end try
repeat with i from 1 to n
set t to tab i of w
if tty of t is item 1 of argv then
{}
end if
end repeat
end repeat
"""
# A tab stays open after its shell has ended, and keeps the name of a tty that a later tab gets too.
ON_TTY = EACH_TAB.format("if (count of (get processes of t)) > 0 then\n{}\nend if")
REMOVE = EACH_TAB.format("""if n is 1 and (get history of t) contains (item 2 of argv) then
close w
return "ok"
end if""")
FOCUS = """set selected of t to true
set frontmost of w to true
activate
return "ok"
"""


class Tab(Pane):
    terminal, types = NAME, TYPES

    def __init__(self, tty: str) -> None:
        self.tty = tty

    def read(self) -> str:
        history = applescript.demand(APP, ON_TTY.format("return history of t"), self.tty)
        return as_screen(history.splitlines(), self.tty)

    def focus(self, watch: bool) -> None:
        applescript.demand(APP, ON_TTY.format(FOCUS.strip()), self.tty)

    def remove(self, mark: str) -> None:
        applescript.tell(APP, REMOVE, self.tty, mark)


def around(env: Mapping[str, str]) -> bool:
    return env.get("TERM_PROGRAM") == "Apple_Terminal"


def find(occupant: Occupant) -> Pane | None:
    return Tab(occupant.tty) if applescript.tell(APP, ON_TTY.format('return "ok"'), occupant.tty) else None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    applescript.demand(APP, 'do script (item 1 of argv)\nreturn "ok"', typed(argv))
