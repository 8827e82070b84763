"""cmux. It turns an ESC into the Escape key, so it takes no escape sequence, and its ttys can be stale."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from fleet.system import programs
from fleet.terminals.base import ENTER, ESCAPE, Occupant, Pane, Refused, shown_on, typed

NAME, SOCKET = "cmux", "CMUX_SOCKET_PATH"
TYPES = True
KEYS = {ENTER: "enter", ESCAPE: "escape", "\x13": "ctrl+s"}


def call(env: Mapping[str, str], *arguments: str) -> str:
    argv = [programs.locate("cmux", "cmux.app/Contents/Resources/bin"), *arguments]
    try:
        return programs.output(argv, env={**os.environ, **({SOCKET: env[SOCKET]} if SOCKET in env else {})})
    except programs.Failed as error:
        if "Access denied" in str(error) or "Broken pipe" in str(error):
            setting = 'set its automation.socketControlMode to "automation", and restart it'
            raise Refused(f"cmux lets only its own children control it; {setting}") from None
        raise


class Surface(Pane):
    terminal, escapes = NAME, False

    def __init__(self, env: Mapping[str, str], surface: str, window: str) -> None:
        self.env, self.id, self.window = env, surface, ("--window", window)

    def read(self) -> str:
        return call(self.env, "read-screen", "--surface", self.id, *self.window)

    def type(self, text: str) -> None:
        # `send` would rewrite a backslash and an n into Enter.
        call(self.env, "rpc", "surface.send_text", json.dumps({"surface_id": self.id, "text": text}))

    def key(self, key: str) -> None:
        if key in KEYS:
            call(self.env, "send-key", "--surface", self.id, *self.window, KEYS[key])
        else:
            self.type(key)

    def focus(self, watch: bool) -> None:
        call(self.env, "focus-panel", "--panel", self.id, *self.window)
        with suppress(programs.Failed):
            programs.run(["open", "-a", "cmux"])


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get("CMUX_SURFACE_ID"))


def find(occupant: Occupant) -> Pane | None:
    """An id that is not in the tree would be taken to mean the focused surface."""
    for window in json.loads(call(occupant.env, "--id-format", "both", "tree", "--all", "--json"))["windows"]:
        for surface in (s for space in window["workspaces"] for pane in space["panes"] for s in pane["surfaces"]):
            if surface["id"].lower() == occupant.env["CMUX_SURFACE_ID"].lower() and surface["type"] == "terminal":
                return shown_on(Surface(occupant.env, surface["id"], window["id"]), occupant.tty)
    return None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    call(os.environ, "new-workspace", "--name", title, "--cwd", cwd, "--command", typed(argv), "--focus", "false")
