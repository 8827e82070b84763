"""zellij from 0.44, before which an action reaches only the focused pane."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from fleet.system import programs
from fleet.system.errors import FleetError
from fleet.terminals.base import Occupant, Pane, Refused, shown_on

NAME, SESSION, SOCKETS = "zellij", "ZELLIJ_SESSION_NAME", "ZELLIJ_SOCKET_DIR"
TYPES = True


def call(env: Mapping[str, str], *arguments: str) -> str:
    if not env.get(SESSION):
        raise FleetError("this is not inside a zellij session")
    sockets = {name: env[name] for name in (SOCKETS, "XDG_RUNTIME_DIR", "TMPDIR") if name in env}
    return programs.output(["zellij", "--session", env[SESSION], "action", *arguments], env={**os.environ, **sockets})


class ZellijPane(Pane):
    terminal = NAME

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env, self.id = env, env["ZELLIJ_PANE_ID"]

    def read(self) -> str:
        return call(self.env, "dump-screen", "--pane-id", self.id)

    def type(self, text: str) -> None:
        call(self.env, "write-chars", "--pane-id", self.id, "--", text)

    def focus(self, watch: bool) -> None:
        call(self.env, "focus-pane-id", self.id)

    def hint(self) -> str:
        return f"zellij attach {self.env[SESSION]}"


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get(SESSION) and env.get("ZELLIJ_PANE_ID"))


def find(occupant: Occupant) -> Pane | None:
    try:
        panes = json.loads(call(occupant.env, "list-panes", "--json"))
    except programs.Failed as error:
        if "list-panes" in str(error):
            raise Refused("this zellij cannot address a pane; upgrade it to 0.44 or newer") from None
        raise
    listed = any(str(pane["id"]) == occupant.env["ZELLIJ_PANE_ID"] and not pane["is_plugin"] for pane in panes)
    return shown_on(ZellijPane(occupant.env), occupant.tty) if listed else None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    call(os.environ, "new-tab", "--cwd", cwd, "--name", title, "--", *argv)
    with suppress(FleetError, KeyError):  # 0.44.0 cannot give the focus back
        ZellijPane(os.environ).focus(False)
