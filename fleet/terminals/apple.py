"""Terminal.app. Its one way to type adds a Return before the screen can be checked, so fleet does not type."""

from collections.abc import Mapping, Sequence

from fleet.terminals import applescript
from fleet.terminals.base import Occupant, Pane, typed

NAME, BUNDLE = "terminal", "com.apple.Terminal"
TYPES = False
ON_TTY = """
repeat with w in windows
repeat with t in tabs of w
if tty of t is item 1 of argv then
{}
end if
end repeat
end repeat
"""


class Tab(Pane):
    terminal, types = NAME, TYPES

    def __init__(self, tty: str) -> None:
        self.tty = tty

    def read(self) -> str:
        return "\n".join(applescript.demand(BUNDLE, ON_TTY.format("return history of t"), self.tty).split("\n")[-60:])

    def focus(self, watch: bool) -> None:
        action = 'set selected of t to true\nset frontmost of w to true\nactivate\nreturn "ok"'
        applescript.demand(BUNDLE, ON_TTY.format(action), self.tty)


def around(env: Mapping[str, str]) -> bool:
    return env.get("TERM_PROGRAM") == "Apple_Terminal"


def find(occupant: Occupant) -> Pane | None:
    return Tab(occupant.tty) if applescript.tell(BUNDLE, ON_TTY.format('return "ok"'), occupant.tty) else None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    applescript.demand(BUNDLE, 'do script (item 1 of argv)\nreturn "ok"', typed(argv))
