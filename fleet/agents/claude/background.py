"""Sessions that run as `--bg` jobs, with no terminal."""

import re

from fleet.agents.claude import PROGRAM, commands, flags, registry, variables
from fleet.agents.claude.commands import Command
from fleet.model.launch import Launch
from fleet.model.session import Session
from fleet.system import programs, times
from fleet.system.errors import FleetError

STARTUP = 60  # seconds
VIA = PROGRAM  # in the result of stopping one


def subcommand(verb: str, session: Session, started: Launch | None) -> Command:
    env = variables.for_account(session["account"])
    if started and started["path"]:
        env["PATH"] = started["path"]
    return Command([PROGRAM, verb, session["id"][:8]], "/", env)


def attach(session: Session, started: Launch | None) -> Command:
    return subcommand("attach", session, started)


def stop(session: Session, started: Launch | None) -> None:
    """Its daemon would restart a process that was merely signalled."""
    command = subcommand("stop", session, started)
    programs.output(command.argv, env=command.environment(), seconds=30)


def start(command: Command, account: str, prompt: str | None) -> str:
    """Returns the session's id, which `--bg` chooses itself for a new one."""
    argv = commands.with_prompt(command.plus("--bg"), prompt).argv
    said = programs.output(argv, seconds=STARTUP, env=command.environment(), cwd=command.cwd)
    short = re.search(r"claude attach (\w+)", said)
    if not short:
        raise FleetError(f"claude --bg said: {said.strip()}")

    def up() -> list[str]:
        holders = registry.live(account)[0]
        return [key for key in holders if key.startswith(short[1]) and is_up(holders[key]["process"]["status"])]

    def is_up(status: str) -> bool:
        return status != "unknown" if prompt else status == "idle"

    ids = times.until(up, STARTUP)
    if not ids:
        raise FleetError("claude --bg did not bring it up", "claude agents")
    return ids[0]


def reopening(command: Command, session: Session) -> Command:
    """A stopped job keeps its own flags, and given any, Claude Code would start a copy of it."""
    job = registry.load(f"{session['account']}/jobs/{session['id'][:8]}/state.json")
    if not job:
        return command
    first = next(number for number, word in enumerate(command.argv) if word in flags.REPEATED | flags.DROPPED)
    if flags.understand(command.argv[first:])["flags"] != flags.understand(job.get("respawnFlags", []))["flags"]:
        raise FleetError("its --bg job has other flags than its last launch, and tmux is not installed")
    return Command([*command.argv[:first], "--resume", job["sessionId"]], command.cwd, command.env)
