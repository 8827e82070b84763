"""The command lines that start a session, or start it the same way again."""

import os
import shlex
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from fleet.agents.claude import PROGRAM, choices, flags, history, launch, modes, payers
from fleet.model.facts import Facts
from fleet.model.launch import Launch
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.system import folders, paths
from fleet.system.errors import FleetError

NOWHERE = ""  # as a directory: an empty one


class Command(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]  # all of it, but for what its pane adds

    def plus(self, *arguments: str) -> "Command":
        return Command([*self.argv, *arguments], self.cwd, self.env)

    def option(self, flag: str, value: str | None) -> "Command":
        return self.plus(flag, value) if value else self


def by_hand(session: Session) -> str:
    """The agent finds a session from any directory, which serves where its own is gone."""
    known_as = history.session_of(session["transcript"]) if session["transcript"] else session["id"]
    resume, cwd = f"{PROGRAM} --resume {shlex.quote(known_as)}", session["cwd"]
    return f"cd {shlex.quote(cwd)} && {resume}" if cwd and os.path.isdir(cwd) else resume


def with_prompt(command: Command, prompt: str | None) -> Command:
    """Only for a terminal that cannot be typed into: every user of the machine can read a process's arguments."""
    return command.option("--", prompt)


def with_id(command: Command, session: str) -> Command:
    return command.plus("--session-id", session)


def new(
    program: list[str], env: dict[str, str], cwd: str, extra: Sequence[str], name: str | None
) -> tuple[Command, Launch]:
    arguments = [*extra, f"--name={name}"] if name else list(extra)
    started = launch.describe(program, arguments, env, cwd)
    return Command([*program, *arguments], cwd, env | launch.wrapped(started)), started


def program_of(started: Launch, settings: Settings) -> list[str]:
    """Claude Code, in its wrapper if it had one."""
    if not isinstance(started["command"], int):
        return started["command"]
    if launch.storable(settings["spawn.command"]) != started["command"]:
        raise FleetError("its wrapper may hold a secret, which fleet does not store")
    return settings["spawn.command"]


def paying(started: Launch | None, settings: Settings) -> Command:
    """For a model call of fleet's own, at the cost of a launch."""
    if not started:
        raise FleetError("fleet cannot tell who pays for it: its launch is unknown, or it has moved between two payers")
    if "--settings" in (started["unmatched"] or ""):
        raise FleetError("its --settings may say who pays, and may hold a secret, which fleet does not store")
    argv = [*program_of(started, settings), *flags.about_settings(started["flags"])]
    argv += payers.against_declined_key(started)
    return Command(argv, payers.project_with_payer(started) or NOWHERE, payers.environment(started))


def checked(command: Command) -> Command:
    if not folders.exists(command.cwd):
        raise FleetError(f"its directory is missing: {command.cwd}")
    if not shutil.which(command.argv[0], path=command.env.get("PATH", os.defpath)):
        raise FleetError(f"{command.argv[0]} cannot be found")
    return command


def as_launched(facts: Facts, started: Launch, settings: Settings, model: str | None) -> Command:
    session = facts["session"]
    if os.path.realpath(started["account"]) != os.path.realpath(session["account"]):
        raise FleetError(f"it ran on the account {paths.tilde(started['account'])}; add that to scan.config_dirs")
    if started["unmatched"]:
        raise FleetError(started["unmatched"])
    directory = choices.directory(facts["transcript"], started)
    if names := payers.brought_along(started, directory):
        raise FleetError(f"it has left {paths.tilde(started['cwd'])}, whose {', '.join(names)} still decided who pays")
    argv, env = [*program_of(started, settings), *started["flags"]], payers.environment(started)
    command = checked(Command(argv, directory, env | launch.wrapped(started)))
    command = command.option("--model", model or choices.model(facts, started))
    command = command.option("--effort", choices.effort(facts, started))
    return command if session["transcript"] or not started["name"] else command.plus(f"--name={started['name']}")


def as_the_caller(facts: Facts, model: str | None) -> Command:
    """For a person who knows that its launch is unknown."""
    session = facts["session"]
    cwd = session["cwd"] or "?"
    command = checked(Command([PROGRAM], cwd, launch.callers_environment(session["account"])))
    chosen = facts["transcript"]["model_chosen"]
    unused = chosen["value"] if chosen and chosen["at"] > facts["transcript"]["replied"] else None
    return command.option("--model", model or unused)


def needs_new_id(facts: Facts) -> bool:
    """A kill at its first prompt can leave a file with no message, which Claude Code neither resumes nor starts."""
    session = facts["session"]
    has_file = (session["transcript"] or "").endswith(f"/{session['id']}.jsonl")
    return has_file and not session["process"] and not facts["transcript"]["active"]


def with_conversation(command: Command, facts: Facts) -> Command:
    session, before = facts["session"], facts["notes"]["moved_from"]
    if not session["transcript"] or (before and not facts["transcript"]["active"]):
        return with_id(command, session["id"])
    if before and not session["transcript"].endswith(f"/{session['id']}.jsonl"):  # it has had no prompt since
        if os.path.exists(f"{os.path.dirname(session['transcript'])}/{session['id']}.jsonl"):  # with only its title
            why = "it has had no prompt since it moved to the background, so it can be reopened only under its old id"
            raise FleetError(why, by_hand(session))
        return with_id(command.plus("--resume", session["transcript"], "--fork-session"), session["id"])
    return command.plus("--resume", session["id"])


def again(
    facts: Facts, started: Launch | None, settings: Settings, mode: str | None = None, model: str | None = None
) -> Command:
    """What reopens a dead session as it was. Refuses if that cannot be matched."""
    session = facts["session"]
    try:
        command = as_launched(facts, started, settings, model) if started else as_the_caller(facts, model)
    except FleetError as error:
        raise type(error)(f"it cannot be resumed as it was started: {error}", by_hand(session)) from None
    mode = mode or session["permission_mode"]
    if not started and mode == "bypassPermissions":
        mode = "default"
    return with_conversation(command.option("--permission-mode", mode and modes.as_flag(mode)), facts)
