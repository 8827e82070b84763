"""kitty, through its remote control."""

import json
import os
import re
from collections.abc import Mapping, Sequence

from fleet.system import programs
from fleet.terminals.base import Occupant, Pane, Refused

NAME = "kitty"
TYPES = True
SETTINGS = "set `allow_remote_control socket-only` and `listen_on unix:/tmp/kitty` in kitty.conf, and restart it"


def program() -> str:
    return programs.locate("kitty", "kitty.app/Contents/MacOS")


def call(env: Mapping[str, str], *arguments: str, stdin: str = "") -> str:
    address = env.get("KITTY_LISTEN_ON", "")
    if not address.startswith(("unix:", "tcp:")):
        raise Refused(f"kitty does not listen for remote control; {SETTINGS}")
    try:
        return programs.output([program(), "@", "--to", address, *arguments], stdin)
    except programs.Failed as error:
        if re.search("(?i)remote control|no listen on socket", str(error)):
            raise Refused(f"kitty's remote control is off; {SETTINGS}") from None
        raise


class Window(Pane):
    terminal = NAME

    def __init__(self, env: Mapping[str, str], number: int) -> None:
        self.env, self.match = env, ("--match", f"id:{number}")

    def read(self) -> str:
        return call(self.env, "get-text", *self.match, "--extent", "screen")

    def type(self, text: str) -> None:
        call(self.env, "send-text", *self.match, "--stdin", stdin=text)  # an argument would have escapes

    def focus(self, watch: bool) -> None:
        call(self.env, "focus-window", *self.match)


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get("KITTY_WINDOW_ID"))


def find(occupant: Occupant) -> Pane | None:
    for window in (w for top in json.loads(call(occupant.env, "ls")) for tab in top["tabs"] for w in tab["windows"]):
        if window["pid"] in occupant.pids or occupant.pids[0] in [p["pid"] for p in window["foreground_processes"]]:
            return Window(occupant.env, window["id"])
    return None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    call(os.environ, "launch", "--type", "tab", "--tab-title", title, "--cwd", cwd, "--keep-focus", *argv)
