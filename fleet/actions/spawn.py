"""Start a new session."""

import os
import shutil
from typing import NamedTuple

from fleet import terminals
from fleet.actions import send, start
from fleet.actions.act import Act
from fleet.agents.claude import accounts, background, commands, flags
from fleet.agents.claude.commands import Command
from fleet.model.launch import Launch
from fleet.model.remote import SpawnOrder
from fleet.model.settings import Settings
from fleet.store import notes
from fleet.system import paths
from fleet.system.errors import FleetError, Misuse
from fleet.terminals import tmux
from fleet.terminals.base import Terminal


class Plan(NamedTuple):
    command: Command
    launch: Launch
    terminal: Terminal | None  # with none, it runs in the background
    title: str

    @property
    def via(self) -> str:
        return self.terminal.NAME if self.terminal else "bg"


def account_for(settings: Settings, name: str | None) -> str:
    """An account by its path or its folder's name. By default the one that the agent would use here."""
    known = settings["scan.config_dirs"]
    if name is None:
        return accounts.current() if accounts.current() in known else known[0]
    path = os.path.abspath(os.path.expanduser(name))
    found = [one for one in known if one == path or name in (os.path.basename(one), accounts.label(one))]
    if len(found) != 1:
        raise Misuse(f"--account is one of scan.config_dirs: {', '.join(map(paths.tilde, known))}")
    return found[0]


def terminal_for(name: str | None) -> Terminal | None:
    if name:
        return terminals.NAMED[name]
    return terminals.here() or (tmux if shutil.which("tmux") else None)


def check(settings: Settings, arguments: list[str]) -> None:
    if flag := flags.against_new_session(arguments):
        raise FleetError(f"{flag} would not give a new interactive session")
    if not shutil.which(program := settings["spawn.command"][0]):
        raise FleetError(f"{program} is not on PATH")


def plan(act: Act, cwd: str, env: dict[str, str], order: SpawnOrder) -> Plan:
    command, launch = commands.new(act.settings["spawn.command"], env, cwd, order["arguments"], order["name"])
    return Plan(command, launch, terminal_for(order["terminal"]), order["name"] or f"fleet-{act.id[:8]}")


def open_session(act: Act, planned: Plan, text: str | None) -> bool:
    """Tells whether the text has gone with it, as it has to where fleet cannot type.

    With no terminal the agent chooses the id, so the act gets a new one.
    """
    expected = None
    if planned.terminal:
        notes.put_launch(act.id, planned.launch)
        command = commands.with_id(planned.command, act.id)
        if text and not planned.terminal.TYPES:
            command, expected = commands.with_prompt(command, text), send.Expected(act, text)
        start.in_pane(act, command, planned.terminal.open, planned.title)
    else:
        act.id = background.start(planned.command, act.session["account"])
        notes.put_launch(act.id, planned.launch)
    act.look()
    if expected:
        expected.confirm()
    return expected is not None
