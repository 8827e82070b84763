"""How a session was started, and the command line that starts it the same way again."""

import json
import os
import re
import shlex
import shutil
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fleet import Json
from fleet.agents.claude import flags, registry
from fleet.system import paths, processes
from fleet.system.errors import FleetError

PAYERS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_PROFILE"),
    *("CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_VERTEX_PROJECT_ID"),
    *(f"CLAUDE_CODE_USE_{cloud}" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS")),
)
# What a session sets for its children. A session that inherited them would not be saved.
NESTED = r"CLAUDECODE|CLAUDE_(PID|ENV_FILE|PROJECT_DIR|JOB_DIR|CODE_(ENTRYPOINT|(CHILD|SESSION|MESSAGING|STARTER)_.*))"
# What tells which pane a process may be in.
TERMINAL = (
    r"TMUX(_PANE)?|TERM_(PROGRAM|SESSION_ID)|ITERM_SESSION_ID|KITTY_(WINDOW_ID|LISTEN_ON|PID)|WARP_FOCUS_URL"
    r"|WEZTERM_(PANE|UNIX_SOCKET)|ZELLIJ\w*|CMUX_(\w+_ID|SOCKET_PATH)|ORCA_(PANE_KEY|\w+_ID|TERMINAL_HANDLE)"
)
WRAPPER = "FLEET_WRAPPER"  # tells the hook what a launch was before its wrapper changed it
QUIET = "FLEET_INTERNAL"  # set for fleet's own runs of Claude Code, which its hooks leave alone


class Command(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str | None]  # changes to the environment: None removes

    def environment(self) -> dict[str, str]:
        changed = {**os.environ, **self.env}
        return {k: v for k, v in changed.items() if v is not None and not re.fullmatch(NESTED, k)}


def payers(env: Mapping[str, str]) -> list[str]:
    cloud = ("AWS_PROFILE", "AWS_ACCESS_KEY_ID") if env.get("CLAUDE_CODE_USE_BEDROCK") else ()
    return [name for name in (*PAYERS, *cloud) if env.get(name)]


def storable(command: Sequence[str]) -> list[str] | int:
    """A command as it is, or only its checksum if it may hold a secret."""
    text = json.dumps(list(command))
    return zlib.crc32(text.encode()) if re.search(flags.SECRET, " ".join(command)) else list(command)


def wrapped(command: Sequence[str], paid_by: list[str]) -> dict[str, str | None]:
    return {WRAPPER: json.dumps({"command": storable(command), "payers": paid_by})}


def describe(command: list[str] | int, arguments: Sequence[str], env: Mapping[str, str], cwd: str) -> Json:
    """A launch. Of the variables that decide who pays it has the names, never the values."""
    about: Json = {"cwd": cwd, "command": command, "path": env.get("PATH"), "payers": payers(env)}
    about |= {"config_dir": env.get("CLAUDE_CONFIG_DIR"), "account": paths.account(env)}
    about["terminal"] = {name: value for name, value in env.items() if re.fullmatch(TERMINAL, name)}
    return about | flags.understand(arguments)


def observe(pid: int, account: str) -> Json:
    """The launch of a live Claude Code."""
    import psutil

    process, entry = psutil.Process(pid), registry.load(f"{account}/sessions/{pid}.json") or {}
    argv, env = process.cmdline(), processes.environment(pid) or dict(os.environ)  # a hook has nearly the same
    start = 2 if os.path.basename(argv[0]) in ("node", "bun") else 1
    command, arguments = argv[:start], argv[start:]
    if entry.get("kind") == "bg":
        job = registry.load(f"{account}/jobs/{entry['jobId']}/state.json") or {}
        command, arguments = ["claude"], job.get("respawnFlags", [])
        if job.get("providerEnv", {}).get("CLAUDE_BG_SESSION_CREDENTIAL") == "env-oauth":
            env["CLAUDE_CODE_OAUTH_TOKEN"] = "withheld from its workers"
    elif "/versions/" in command[0]:  # the next update deletes this file
        command = ["claude"]
    paid_by = payers(env)
    # A wrapper that stays around is a parent on the same terminal, whose command line ends with this one.
    for parent in processes.parents_on_terminal(pid) if entry.get("kind") != "bg" else []:
        try:
            outer = parent.cmdline()
        except psutil.Error:  # `login`, which is root's
            break
        end = len(outer) - len(arguments)
        if end > 1 and outer[end:] == arguments and os.path.basename(outer[end - 1]) == os.path.basename(argv[0]):
            command, paid_by = outer[:end], payers(processes.environment(parent.pid) or env)
    outside = json.loads(env[WRAPPER]) if WRAPPER in env else {"payers": paid_by}
    return describe(storable(command), arguments, env, entry.get("cwd") or process.cwd()) | dict(outside)


def by_hand(session: Json) -> str:
    return f"cd {shlex.quote(session['cwd'] or '.')} && claude --resume {shlex.quote(session['id'])}"


def account_env(account: str, launch: Json | None = None) -> dict[str, str | None]:
    """The variables that put a run on an account, paid for as the launch was."""
    # Naming the default directory outright would make Claude Code look for its setup elsewhere.
    named = None if account == os.path.expanduser("~/.claude") != os.environ.get("CLAUDE_CONFIG_DIR") else account
    if not launch:
        return {"CLAUDE_CONFIG_DIR": named} | {name: os.environ.get(name) for name in PAYERS}
    if missing := [name for name in launch["payers"] if not os.environ.get(name)]:
        raise FleetError(f"it was started with {', '.join(missing)} set, which decides who pays and is not set here")
    env = dict.fromkeys(PAYERS) | {name: os.environ[name] for name in launch["payers"]}
    return env | {"CLAUDE_CONFIG_DIR": launch["config_dir"] and account, "PATH": launch["path"] or os.defpath}


def paying(account: str, launch: Json | None, settings: Json) -> Command:
    """Claude Code, in its wrapper if it had one, on the account and at the cost of a launch."""
    command = launch["command"] if launch else ["claude"]
    if isinstance(command, int):
        if storable(settings["spawn.command"]) != command:
            raise FleetError("its wrapper may hold a secret, which fleet does not store")
        command = settings["spawn.command"]
    return Command(command, "/", account_env(account, launch))


def again(session: Json, launch: Json | None, settings: Json, mode: str | None = None) -> Command:
    """What reopens a dead session with no more rights than it had. Refuses if that cannot be matched."""
    try:
        cwd = (launch or session)["cwd"]
        if not cwd or not os.path.isdir(cwd):
            raise FleetError(f"its directory is missing: {cwd}")
        if launch and launch["unmatched"]:
            raise FleetError(launch["unmatched"])
        command, _, env = paying(session["account"], launch, settings)
        program = os.path.join(cwd, command[0]) if "/" in command[0] else command[0]
        if not shutil.which(program, path=env.get("PATH")):
            raise FleetError(f"{command[0]} cannot be found")
    except FleetError as error:
        raise FleetError(f"it cannot be resumed as it was started: {error}", by_hand(session)) from None
    last = session["permission_mode"] or (launch or {}).get("mode")
    mode = mode or ("manual" if last == "bypassPermissions" and not launch else last)
    argv = [*command, *(launch or {}).get("flags", [])]
    argv += ["--permission-mode", "manual" if mode == "default" else mode] if mode else []
    if not session["model"] and (launch or {}).get("model"):  # else the resume restores the last one
        argv += ["--model", (launch or {})["model"]]
    argv += ["--resume" if session["transcript"] else "--session-id", session["id"]]
    return Command(
        argv,
        cwd,
        {"PATH": os.environ.get("PATH")} | env | wrapped(command, launch["payers"] if launch else payers(os.environ)),
    )


def woken(command: Command, job: Json) -> Command:
    """A stopped `--bg` job keeps its own flags, and given any, Claude Code would start a copy of it."""
    first = next(number for number, word in enumerate(command.argv) if word in flags.REPEATED | flags.DROPPED)
    if flags.understand(command.argv[first:])["flags"] != flags.understand(job.get("respawnFlags", []))["flags"]:
        raise FleetError("its --bg job has other flags than its last launch, and tmux is not installed")
    return command._replace(argv=[*command.argv[:first], "--resume", job["sessionId"]])
