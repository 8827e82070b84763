"""Sessions that run as `--bg` jobs, with no terminal."""

import os
import re

from fleet.agents.claude import PROGRAM, accounts, flags, registry, variables
from fleet.agents.claude.commands import Command
from fleet.model.launch import Launch
from fleet.model.session import Session
from fleet.system import programs, times
from fleet.system.errors import FleetError

STARTUP = 60  # seconds
VIA = PROGRAM  # in the result of stopping one


def subcommand(verb: str, session: Session, started: Launch | None) -> Command:
    path = {"PATH": started["variables"].get("PATH", os.defpath)} if started else {}
    env = variables.changed({accounts.VARIABLE: accounts.as_variable(session["account"]), **path})
    return Command([PROGRAM, verb, session["id"][:8]], "/", env)


def attach(session: Session, started: Launch | None) -> Command:
    return subcommand("attach", session, started)


def stop(session: Session, started: Launch | None) -> None:
    """Its daemon would restart a process that was merely signalled."""
    command = subcommand("stop", session, started)
    programs.output(command.argv, env=command.env, seconds=30)


def start(command: Command, account: str) -> str:
    """Returns the session's id, which `--bg` chooses itself for a new one."""
    said = programs.output(command.plus("--bg").argv, seconds=STARTUP, env=command.env, cwd=command.cwd)
    short = re.search(r"claude attach (\w+)", said)
    if not short:
        raise FleetError(f"claude --bg said: {said.strip()}")

    def up() -> list[str]:
        holders = registry.live(account)[0]
        return [key for key in holders if key.startswith(short[1]) and holders[key]["process"]["status"] == "idle"]

    ids = times.until(up, STARTUP)
    if not ids:
        raise FleetError("claude --bg did not bring it up", "claude agents")
    return ids[0]


def reopening(command: Command, session: Session) -> Command:
    """A stopped job keeps its own flags, and given any, Claude Code would start a copy of it."""
    job = registry.job(session["account"], session["id"][:8])
    if not job:
        return command
    first = next(number for number, word in enumerate(command.argv) if word in flags.REPEATED | flags.DROPPED)
    wanted, kept = (flags.understand(one, command.cwd) for one in (command.argv[first:], job.get("respawnFlags", [])))
    if wanted["flags"] != kept["flags"]:
        raise FleetError("its --bg job has other flags than its last launch, and tmux is not installed")
    return Command([*command.argv[:first], "--resume", job["sessionId"]], command.cwd, command.env)
