"""WezTerm. Pane ids belong to one instance, so each call gets that instance's socket."""

import json
import os
from collections.abc import Mapping, Sequence

from fleet.system import programs
from fleet.terminals.base import Occupant, Pane

NAME, SOCKET = "wezterm", "WEZTERM_UNIX_SOCKET"
TYPES = True


def program() -> str:
    return programs.locate("wezterm", "WezTerm.app/Contents/MacOS")


def call(env: Mapping[str, str], *arguments: str, stdin: str = "") -> str:
    argv = [program(), "cli", "--no-auto-start", *arguments]
    return programs.output(argv, stdin, env={**os.environ, **({SOCKET: env[SOCKET]} if SOCKET in env else {})})


class WezPane(Pane):
    terminal = NAME

    def __init__(self, env: Mapping[str, str], number: int) -> None:
        self.env, self.id = env, ("--pane-id", str(number))

    def read(self) -> str:
        return call(self.env, "get-text", *self.id)

    def type(self, text: str) -> None:
        call(self.env, "send-text", *self.id, "--no-paste", stdin=text)

    def focus(self, watch: bool) -> None:
        call(self.env, "activate-pane", *self.id)


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get("WEZTERM_PANE"))


def find(occupant: Occupant) -> Pane | None:
    panes = json.loads(call(occupant.env, "list", "--format", "json"))
    return next((WezPane(occupant.env, p["pane_id"]) for p in panes if p.get("tty_name") == occupant.tty), None)


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    here = os.environ.get("WEZTERM_PANE")
    call(os.environ, "spawn", *(["--pane-id", here] if here else ["--new-window"]), "--cwd", cwd, "--", *argv)
    if here:
        WezPane(os.environ, int(here)).focus(False)
