"""iTerm2. A session's id can change when the app restarts, so each script finds it by its tty."""

from collections.abc import Mapping, Sequence

from fleet.terminals import applescript
from fleet.terminals.base import Occupant, Pane, typed

NAME, APP = "iterm2", applescript.Application("iTerm2", "com.googlecode.iterm2")
TYPES = True
ON_TTY = """
repeat with w in windows
repeat with t in tabs of w
repeat with s in sessions of t
if tty of s is item 1 of argv then
{}
end if
end repeat
end repeat
end repeat
"""
OPEN = """
if (count of windows) is 0 then
set s to current session of (create window with default profile)
else
set previous to current tab of current window
tell current window to set t to (create tab with default profile)
set s to current session of t
select previous
end if
write s text (item 1 of argv)
return "ok"
"""


class Session(Pane):
    terminal = NAME

    def __init__(self, tty: str) -> None:
        self.tty = tty

    def do(self, action: str, *arguments: str) -> str:
        return applescript.demand(APP, ON_TTY.format(action), self.tty, *arguments)

    def read(self) -> str:
        rows, *lines = self.do("return ((rows of s) as text) & linefeed & (text of s)").split("\n")
        return "\n".join(lines[-int(rows) - 1 :])  # the text has the scrollback too

    def type(self, text: str) -> None:
        self.do('write s text (item 2 of argv) newline no\nreturn "ok"', text)

    def focus(self, watch: bool) -> None:
        # The loop knows each by its window's place, which selecting the window changes. So that comes last.
        self.do('select s\nselect t\nselect w\nactivate\nreturn "ok"')


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get("ITERM_SESSION_ID"))


def find(occupant: Occupant) -> Pane | None:
    return Session(occupant.tty) if applescript.tell(APP, ON_TTY.format("return id of s"), occupant.tty) else None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    applescript.demand(APP, OPEN, typed(argv))
