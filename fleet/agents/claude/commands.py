"""The command lines that start a session, or start it the same way again."""

import os
import shlex
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from fleet.agents.claude import PROGRAM, launch, modes, variables
from fleet.agents.claude.variables import NoLogin
from fleet.model.launch import Launch
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.system import panes
from fleet.system.errors import FleetError


class Command(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str | None]  # changes to the environment: None removes

    def environment(self) -> dict[str, str]:
        return variables.changed(self.env)

    def plus(self, *arguments: str) -> "Command":
        return Command([*self.argv, *arguments], self.cwd, self.env)


def by_hand(session: Session) -> str:
    return f"cd {shlex.quote(session['cwd'] or '.')} && {PROGRAM} --resume {shlex.quote(session['id'])}"


def with_prompt(command: Command, prompt: str | None) -> Command:
    return command.plus("--", prompt) if prompt else command


def with_id(command: Command, session: str) -> Command:
    return command.plus("--session-id", session)


def new(
    program: list[str], account: str, cwd: str, extra: Sequence[str], name: str | None, worktree: str | None
) -> tuple[Command, Launch]:
    """A new session, with the caller's environment."""
    arguments = list(extra)
    if name:
        arguments.append(f"--name={name}")
    if worktree:
        arguments += ["--worktree", worktree]
    env: dict[str, str | None] = {**panes.without_pane(os.environ)}
    env |= variables.for_account(account) | launch.wrapped(program, variables.payers(os.environ))
    command = Command([*program, *arguments], cwd, env)
    return command, launch.describe(program, arguments, command.environment(), cwd)


def paying(account: str, started: Launch | None, settings: Settings) -> Command:
    """Claude Code, in its wrapper if it had one, on the account and at the cost of a launch."""
    program = started["command"] if started else [PROGRAM]
    if isinstance(program, int):
        if launch.storable(settings["spawn.command"]) != program:
            raise FleetError("its wrapper may hold a secret, which fleet does not store")
        program = settings["spawn.command"]
    return Command(program, "/", variables.for_account(account, started))


def matching(session: Session, started: Launch | None, settings: Settings) -> Command:
    """The program, the directory and the payer of a launch."""
    cwd = started["cwd"] if started else session["cwd"]
    if not cwd or not os.path.isdir(cwd):
        raise FleetError(f"its directory is missing: {cwd}")
    if started and started["unmatched"]:
        raise FleetError(started["unmatched"])
    argv, _, env = paying(session["account"], started, settings)
    program = os.path.join(cwd, argv[0]) if "/" in argv[0] else argv[0]
    if not shutil.which(program, path=env.get("PATH")):
        raise FleetError(f"{argv[0]} cannot be found")
    payers = started["payers"] if started else variables.payers(os.environ)
    return Command(
        argv, cwd, variables.carried() | {"PATH": os.environ.get("PATH")} | env | launch.wrapped(argv, payers)
    )


def last_mode(session: Session, started: Launch | None) -> str | None:
    if started:
        return session["permission_mode"] or started["mode"]
    return "manual" if session["permission_mode"] == "bypassPermissions" else session["permission_mode"]


def again(
    session: Session, started: Launch | None, settings: Settings, mode: str | None = None, model: str | None = None
) -> Command:
    """What reopens a dead session with no more rights than it had. Refuses if that cannot be matched."""
    try:
        command = matching(session, started, settings)
    except FleetError as error:
        refusal = NoLogin if isinstance(error, NoLogin) else FleetError
        raise refusal(f"it cannot be resumed as it was started: {error}", by_hand(session)) from None
    if started:
        command = command.plus(*started["flags"])
    if mode := mode or last_mode(session, started):
        command = command.plus("--permission-mode", modes.spoken(mode))
    if not model and not session["model"] and started:  # else the resume restores the last one
        model = started["model"]
    if model:
        command = command.plus("--model", model)
    return command.plus("--resume", session["id"]) if session["transcript"] else with_id(command, session["id"])
