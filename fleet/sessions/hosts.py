"""Other machines, through the user's own OpenSSH. The same command runs there, and fans out no further."""

import json
import os
import re
import shlex
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

from fleet.model.settings import Settings
from fleet.sessions import protocol
from fleet.system import errors, paths, programs, records
from fleet.system.errors import FleetError

ACTION_SECONDS = 300
failing: dict[tuple[str, str], str] = {}  # why, for each verb and host whose last asking failed
LONGEST_SOCKET = 85  # a socket's path may be about a hundred bytes long, and ssh adds to it
# A login over ssh often lacks the folders that fleet, the agent and tmux are installed in.
WIDER_PATH = 'PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin"'

Request = Mapping[str, object]


class NoAnswer(FleetError):
    """A host took too long, and may have done what it was asked all the same."""


@cache
def ssh(host: str) -> list[str]:
    if not re.fullmatch(r"\w[\w.@%+-]*", host):
        raise FleetError(f"{host!r} is not an ssh name")
    options = ["BatchMode=yes", "RemoteCommand=none", "ClearAllForwardings=yes", "ServerAliveInterval=15"]
    socket = f"{paths.private(paths.state_dir() + '/ssh')}/{zlib.crc32(host.encode()):08x}"
    if len(socket) < LONGEST_SOCKET and not shares_connections(host):
        options += ["ControlMaster=auto", f'ControlPath="{socket.replace("%", "%%")}"', "ControlPersist=60"]
    return ["ssh", *(word for option in options for word in ("-o", option))]


def shares_connections(host: str) -> bool:
    """The user's own shared connections stay theirs."""
    return bool(re.search("(?m)^controlpath (?!none)", programs.run(["ssh", "-G", host]).stdout))


def remotely(argv: Sequence[str]) -> str:
    return shlex.join(["sh", "-c", f"{WIDER_PATH} FLEET_REMOTE=1 exec {shlex.join(argv)}"])


def run(host: str, verb: str, request: Request | None, piped: Iterable[Request], seconds: float) -> tuple[str, str]:
    """What a command prints on a host, and what it complains of. With no request, it gets no arguments."""
    argv, lines = [f"fleet-{verb}"], [{**record, "host": None} for record in piped]
    if request is not None:
        argv.append(protocol.FLAG)
        lines.insert(0, protocol.pack(request))
    stdin = "".join(json.dumps(line) + "\n" for line in lines)
    env = {**os.environ, "SSH_ASKPASS_REQUIRE": "never"}
    try:
        done = programs.run([*ssh(host), "-T", host, remotely(argv)], stdin, seconds=seconds, env=env)
    except programs.TimedOut as error:
        raise NoAnswer(f"{host}: {error}") from None
    except programs.Failed as error:
        raise FleetError(f"{host}: {error}") from None
    said = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
    if done.returncode == 127:
        raise FleetError(f"{host}: fleet is not installed there, or is not on the PATH of an ssh login")
    if done.returncode == 2 and protocol.FLAG in said:
        raise FleetError(f"{host}: its fleet is older than this one; {protocol.REMEDY}")
    if done.returncode not in (0, 1):
        raise FleetError(f"{host}: {said}", f"ssh {host}")
    return done.stdout, f"{host}: {said}" if done.returncode and "fleet-" in said else ""


def from_there(hint: str, host: str) -> str:
    """A host's hint, as a command to paste here."""
    if of_tasks := re.match(r"fleet-(land|diff|tasks|queue --\w+) ", hint):
        names, option, rest = hint[of_tasks.end() :].partition(" -")
        return of_tasks[0] + shlex.join(f"{host}:{name}" for name in shlex.split(names)) + option + rest
    if re.match(r"fleet-\S+ [0-9a-f]{8}\b", hint):
        return re.sub(r"(fleet-\S+ )([0-9a-f]{8})\b", rf"\g<1>{host}:\2", hint)
    return shlex.join(["ssh", "-t", host, hint])


def ask(
    host: str,
    verb: str,
    request: Request | None,
    piped: Iterable[Request] = (),
    seconds: float = ACTION_SECONDS,
    quiet: bool = False,
) -> list[Any]:
    """A command's records from a host, marked with it. A login script's chatter is passed over."""
    printed, complaint = run(host, verb, request, piped, seconds)
    found = []
    for line in printed.split("\n"):
        with suppress(ValueError):
            record = records.decode(line.encode()) | {"host": host}
            if record.get("hint"):
                record["hint"] = from_there(record["hint"], host)
            found.append(record)
    if complaint and not quiet:
        errors.complain_once(complaint)
    return found


def ask_all(
    settings: Settings, verb: str, request: Request | None, quiet: bool = False, slack: float = 0
) -> Iterator[Any]:
    """Ask every host side by side, starting now. One that fails costs a line on stderr, and hides nothing else."""

    def ask_one(host: str) -> list[object]:
        try:
            found = ask(host, verb, request, seconds=settings["scan.host_timeout"] + slack, quiet=quiet)
        except FleetError as error:
            failing[verb, host] = str(error)
            errors.complain_once(str(error))
            return []
        failing.pop((verb, host), None)
        return found

    answers = ThreadPoolExecutor(32).map(ask_one, settings["scan.hosts"])
    return (record for answer in answers for record in answer)


def attach(host: str, session: str, watch: bool) -> None:
    flags = ["--watch"] if watch else []
    programs.interactive([*ssh(host), "-t", host, remotely(["fleet-attach", *flags, "--", session])])
