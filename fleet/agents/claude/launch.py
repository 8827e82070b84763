"""Learn how a session was started."""

import json
import os
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from fleet import Json
from fleet.agents.claude import PROGRAM, accounts, flags, payers, registry, shims, variables
from fleet.model.launch import Launch
from fleet.system import inspection, panes, processes, secrets


def storable(command: Sequence[str]) -> list[str] | int:
    """A command as it is, or only its checksum if it may hold a secret."""
    if flags.may_hold_secret("", command):
        return zlib.crc32(json.dumps(list(command)).encode())
    return list(command)


def wrapped(launch: Launch) -> dict[str, str]:
    """The variable through which `observe` learns what fleet ran, and which secrets the session first had."""
    return {variables.WRAPPER: json.dumps({"command": launch["command"], "secrets": launch["secrets"]})}


def describe(command: Sequence[str], arguments: Sequence[str], env: Mapping[str, str], cwd: str) -> Launch:
    own = panes.without_pane(variables.changed({"PWD": None, variables.WRAPPER: None}, env))
    own = shims.with_lasting_path(own)
    hidden = {name for name, value in own.items() if secrets.is_secret(name, value)}
    program = os.path.join(cwd, command[0]) if "/" in command[0] else command[0]
    return {
        "at": time.time(),
        "process": None,
        "cwd": cwd,
        "command": storable([program, *command[1:]]),
        "account": accounts.current(env),
        "variables": {name: value for name, value in own.items() if name not in hidden},
        "secrets": {name: payers.mark_if_paying(name, own[name]) for name in sorted(hidden)},
        "terminal": panes.clues(env),
        **flags.understand(shims.with_settings_read(arguments), cwd),
    }


def callers_environment(account: str) -> dict[str, str]:
    return panes.without_pane(variables.changed({accounts.VARIABLE: accounts.as_variable(account)}))


def as_the_caller(account: str, cwd: str) -> Launch:
    """What a plain `claude` would be, started by this process on the account."""
    return describe([PROGRAM], [], callers_environment(account), cwd)


def wrapper_of(pid: int, argv: list[str], arguments: list[str]) -> tuple[psutil.Process, list[str]] | None:
    """A wrapper that stays around is a parent on the same terminal, whose command line ends with this one."""
    found = None
    for parent in inspection.parents_on_terminal(pid):
        try:
            outer = parent.cmdline()
        except psutil.Error:  # `login`, which is root's
            break
        end = len(outer) - len(arguments)
        wraps = end > 1 and outer[end:] == arguments and os.path.basename(outer[end - 1]) == os.path.basename(argv[0])
        if wraps and not shims.is_shim(outer[:end]):
            found = parent, outer[:end]
    return found


def of_background_job(entry: Json, account: str, env: dict[str, str]) -> Launch:
    job = registry.job(account, entry["jobId"])
    launch = describe([PROGRAM], job.get("respawnFlags", []), env, entry["cwd"])
    if job.get("providerEnv", {}).get("CLAUDE_BG_SESSION_CREDENTIAL") == "env-oauth":
        launch["secrets"][variables.LOGIN] = None  # which is withheld from its workers
    return launch


def of_process(pid: int, env: dict[str, str]) -> Launch:
    process = psutil.Process(pid)
    argv = process.cmdline()
    start = 2 if os.path.basename(argv[0]) in ("node", "bun") else 1
    command = [PROGRAM] if "/versions/" in argv[0] else argv[:start]  # the next update deletes that file
    command = shims.real_program(command, process, env)
    if wrapper := wrapper_of(pid, argv, argv[start:]):
        parent, command = wrapper
        env = inspection.environment(parent.pid) or env
    began_in = env["PWD"] if os.path.isdir(env.get("PWD", "")) else process.cwd()
    launch = describe(command, argv[start:], env, began_in)
    if variables.WRAPPER in env and "CLAUDECODE" not in env:  # else it is that of the session which started this one
        outside = json.loads(env[variables.WRAPPER])
        launch["secrets"] = outside.get("secrets", launch["secrets"])
        if outside["command"] != [PROGRAM] or shims.stays_on_path(env):
            launch["command"] = outside["command"]
    return launch


def observe(pid: int, account: str, in_its_hook: bool = False) -> Launch | None:
    """The launch of a live Claude Code. None where the system hides its environment, or it has just been killed."""
    with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
        return of_live(pid, account, in_its_hook)
    return None


def of_live(pid: int, account: str, in_its_hook: bool) -> Launch | None:
    entry = registry.load(f"{account}/sessions/{pid}.json") or {}
    as_hooked = dict(os.environ) if in_its_hook else {}  # nearly the same
    env = inspection.environment(pid) or as_hooked
    if not env:
        return None
    if entry.get("kind") == "bg":  # which is started ahead of its job, with the environment of a daemon
        launch = of_background_job(entry, account, as_hooked or env)
        if not in_its_hook:
            launch["unmatched"] = "no hook saw the environment of its --bg job"
    else:
        launch = of_process(pid, env)
    at, cwd = registry.seconds(entry.get("startedAt")) or launch["at"], entry.get("cwd") or psutil.Process(pid).cwd()
    return {**launch, "at": at, "process": processes.identify(pid), "cwd": cwd}


def forked_from(pid: int) -> str | None:
    return flags.resumed_session(psutil.Process(pid).cmdline()[1:])
