"""Learn how a session was started."""

import json
import os
import re
import zlib
from collections.abc import Mapping, Sequence

import psutil

from fleet.agents.claude import PROGRAM, accounts, flags, registry, variables
from fleet.model.launch import Launch
from fleet.system import inspection, panes


def storable(command: Sequence[str]) -> list[str] | int:
    """A command as it is, or only its checksum if it may hold a secret."""
    if re.search(flags.SECRET, " ".join(command)):
        return zlib.crc32(json.dumps(list(command)).encode())
    return list(command)


def wrapped(command: Sequence[str], payers: list[str]) -> dict[str, str | None]:
    """The variable through which `observe` learns what fleet ran."""
    return {variables.WRAPPER: json.dumps({"command": storable(command), "payers": payers})}


def describe(command: Sequence[str], arguments: Sequence[str], env: Mapping[str, str], cwd: str) -> Launch:
    return {
        "cwd": cwd,
        "command": storable(command),
        "path": env.get("PATH"),
        "payers": variables.payers(env),
        "config_dir": env.get(accounts.VARIABLE),
        "account": accounts.current(env),
        "terminal": panes.clues(env),
        **flags.understand(arguments),
    }


def wrapper_of(pid: int, argv: list[str], arguments: list[str]) -> tuple[psutil.Process, list[str]] | None:
    """A wrapper that stays around is a parent on the same terminal, whose command line ends with this one."""
    found = None
    for parent in inspection.parents_on_terminal(pid):
        try:
            outer = parent.cmdline()
        except psutil.Error:  # `login`, which is root's
            break
        end = len(outer) - len(arguments)
        if end > 1 and outer[end:] == arguments and os.path.basename(outer[end - 1]) == os.path.basename(argv[0]):
            found = parent, outer[:end]
    return found


def observe(pid: int, account: str) -> Launch:
    """The launch of a live Claude Code."""
    process, entry = psutil.Process(pid), registry.load(f"{account}/sessions/{pid}.json") or {}
    argv = process.cmdline()
    env = inspection.environment(pid) or dict(os.environ)  # a hook has nearly the same
    cwd = entry.get("cwd") or process.cwd()
    if entry.get("kind") == "bg":
        job = registry.load(f"{account}/jobs/{entry['jobId']}/state.json") or {}
        if job.get("providerEnv", {}).get("CLAUDE_BG_SESSION_CREDENTIAL") == "env-oauth":
            env[variables.LOGIN] = "withheld from its workers"
        launch = describe([PROGRAM], job.get("respawnFlags", []), env, cwd)
    else:
        start = 2 if os.path.basename(argv[0]) in ("node", "bun") else 1
        command = [PROGRAM] if "/versions/" in argv[0] else argv[:start]  # the next update deletes that file
        launch = describe(command, argv[start:], env, cwd)
        if wrapper := wrapper_of(pid, argv, argv[start:]):
            parent, command = wrapper
            launch["command"] = storable(command)
            launch["payers"] = variables.payers(inspection.environment(parent.pid) or env)
    if variables.WRAPPER in env:
        outside = json.loads(env[variables.WRAPPER])
        launch["command"], launch["payers"] = outside["command"], outside["payers"]
    return launch


def forked_from(pid: int) -> str | None:
    return flags.resumed_session(psutil.Process(pid).cmdline()[1:])
