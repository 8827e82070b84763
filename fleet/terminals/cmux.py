"""cmux. It turns an ESC into the Escape key, so it takes no escape sequence, and its ttys can be stale."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from fleet.system import programs
from fleet.terminals.base import Occupant, Pane, Refused, shown_on, typed

NAME, SOCKET = "cmux", "CMUX_SOCKET_PATH"
TYPES = True
OLD_SOCKET = "CMUX_SOCKET"  # cmux refuses to run if the two differ
FIX = 'set its automation.socketControlMode to "automation", and restart it'
REFUSALS = {
    "Access denied|Broken pipe": f"cmux lets only its own children control it; {FIX}",
    "Authentication required|auth_required|Invalid password": f"cmux wants a password that this program lacks; {FIX}",
    "Socket not found|Failed to connect": f"cmux is not running, or has its socket turned off; start it, or {FIX}",
}


def program() -> str:
    return programs.locate("cmux", "cmux.app/Contents/Resources/bin")


def call(env: Mapping[str, str], *arguments: str) -> str:
    own = dict(os.environ)
    if SOCKET in env:
        own[SOCKET] = env[SOCKET]
        own.pop(OLD_SOCKET, None)
    try:
        return programs.output([program(), *arguments], env=own)
    except programs.Failed as error:
        for words, refusal in REFUSALS.items():
            if re.search(words, str(error)):
                raise Refused(refusal) from None
        raise


class Surface(Pane):
    terminal, escapes = NAME, False

    def __init__(self, env: Mapping[str, str], surface: str, window: str) -> None:
        self.env, self.id, self.window = env, surface, ("--window", window)

    def read(self) -> str:
        return call(self.env, "read-screen", "--surface", self.id, *self.window)

    def type(self, text: str) -> None:
        # `send` would rewrite a backslash and an n into Enter, and both it and `send-key` refuse at a dialog.
        call(self.env, "rpc", "surface.send_text", json.dumps({"surface_id": self.id, "text": text}))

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
