"""zellij from 0.44, before which an action reaches only the focused pane."""

import json
import os
import re
import shlex
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from fleet.system import programs, times
from fleet.system.errors import FleetError
from fleet.terminals.base import Occupant, Pane, Refused, shown_on

NAME, SESSION, PANE = "zellij", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID"
TYPES = True
WHERE_SOCKETS_ARE = ("ZELLIJ_SOCKET_DIR", "XDG_RUNTIME_DIR", "TMPDIR")
UNKNOWN_ARGUMENT = r"which wasn't expected|wasn't recognized|unrecognized subcommand|unexpected argument"


def environment(env: Mapping[str, str]) -> dict[str, str]:
    """This process's own, but for what says where the session's socket is."""
    return {**os.environ, **{name: env[name] for name in WHERE_SOCKETS_ARE if name in env}}


def call(env: Mapping[str, str], *arguments: str) -> str:
    if not env.get(SESSION):
        raise FleetError("this is not inside a zellij session")
    try:
        return programs.output(["zellij", "--session", env[SESSION], "action", *arguments], env=environment(env))
    except programs.Failed as error:
        if re.search(UNKNOWN_ARGUMENT, str(error)):
            raise Refused("this zellij cannot address a pane; upgrade it to 0.44.1 or newer") from None
        raise


class ZellijPane(Pane):
    terminal = NAME

    def __init__(self, env: Mapping[str, str], tab: int | None = None) -> None:
        self.env, self.id, self.tab = env, env[PANE], tab

    def read(self) -> str:
        return call(self.env, "dump-screen", "--pane-id", self.id)

    def type(self, text: str) -> None:
        call(self.env, "write-chars", "--pane-id", self.id, "--", text)

    def has_client(self) -> bool:
        _heading, *clients = call(self.env, "list-clients").strip().split("\n")
        return bool(clients)

    def select(self) -> None:
        """A pane is focused for the client that pressed the last key. Only a tab is chosen for one that has not."""
        if self.tab is not None:
            call(self.env, "go-to-tab", str(self.tab + 1))
        try:
            call(self.env, "focus-pane-id", self.id)
        except programs.Failed as error:
            if "already focused" not in str(error):
                raise

    def select_once_attached(self) -> None:
        with suppress(FleetError):
            if times.until(self.has_client, 10, every=0.1):
                self.select()

    def attach(self, watch: bool) -> None:
        if not watch:
            threading.Thread(target=self.select_once_attached, daemon=True).start()
        env = {name: value for name, value in environment(self.env).items() if name != SESSION}
        programs.interactive(["zellij", "watch" if watch else "attach", self.env[SESSION]], env)

    def focus(self, watch: bool) -> Callable[[], None] | None:
        if self.has_client():
            self.select()
            return None
        if not programs.terminal():
            raise FleetError("there is no terminal here to attach", self.hint())
        return partial(self.attach, watch)

    def hint(self) -> str:
        return shlex.join(["zellij", "attach", self.env[SESSION]])

    def remove(self, mark: str) -> None:
        if mark in self.read():
            call(self.env, "close-pane", "--pane-id", self.id)


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get(SESSION) and env.get(PANE))


def find(occupant: Occupant) -> Pane | None:
    for pane in json.loads(call(occupant.env, "list-panes", "--json")):
        if str(pane["id"]) == occupant.env[PANE] and not pane["is_plugin"]:  # plugins are numbered apart
            return shown_on(ZellijPane(occupant.env, pane.get("tab_position")), occupant.tty)
    return None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    call(os.environ, "new-tab", "--cwd", cwd, "--name", title, "--", *argv)
    if around(os.environ):
        with suppress(FleetError):  # 0.44.0 cannot give the focus back
            ZellijPane(os.environ).select()
