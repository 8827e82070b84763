"""Other machines, through the user's own OpenSSH. The same command runs there, and fans out no further.

Its options and records travel on stdin, so that no text is ever part of a command line.
"""

import json
import os
import re
import shlex
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from fleet import Json
from fleet.system import errors, paths, programs, records
from fleet.system.errors import FleetError

ACTION_SECONDS = 300
# A login over ssh often lacks the folders that fleet, claude and tmux are installed in.
WIDER_PATH = 'PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin"'


@cache
def ssh(host: str) -> list[str]:
    if not re.fullmatch(r"\w[\w.@%+-]*", host):
        raise FleetError(f"{host!r} is not an ssh name")
    options = ["BatchMode=yes", "RemoteCommand=none", "ClearAllForwardings=yes", "ServerAliveInterval=15"]
    socket = f"{paths.private(paths.state_dir() + '/ssh')}/{zlib.crc32(host.encode()):08x}"
    # The user's own shared connections stay theirs. A socket's path may be about a hundred bytes long.
    if len(socket) < 85 and not re.search("(?m)^controlpath (?!none)", programs.run(["ssh", "-G", host]).stdout):
        options += ["ControlMaster=auto", f'ControlPath="{socket.replace("%", "%%")}"', "ControlPersist=60"]
    return ["ssh", *(word for option in options for word in ("-o", option))]


def remotely(argv: Sequence[str], mode: str) -> str:
    return shlex.join(["sh", "-c", f"{WIDER_PATH} FLEET_REMOTE={mode} exec {shlex.join(argv)}"])


def run(host: str, verb: str, options: Json | None, piped: Iterable[Json], seconds: float) -> tuple[str, str]:
    """What a command prints on a host, and what it complains of."""
    lines = ([] if options is None else [options]) + [record | {"host": None} for record in piped]
    command = remotely([f"fleet-{verb}"], "bare" if options is None else "options")
    env = {**os.environ, "SSH_ASKPASS_REQUIRE": "never"}
    try:
        done = programs.run(
            [*ssh(host), "-T", host, command],
            "".join(json.dumps(line) + "\n" for line in lines),
            seconds=seconds,
            env=env,
        )
    except programs.Failed as error:
        raise FleetError(f"{host}: {error}") from None
    said = done.stderr.strip().splitlines()[-1:] or [f"exit status {done.returncode}"]
    if done.returncode == 127:
        raise FleetError(f"{host}: fleet is not installed there, or is not on the PATH of an ssh login")
    if done.returncode not in (0, 1):
        raise FleetError(f"{host}: {said[0]}", f"ssh {host}")
    return done.stdout, f"{host}: {said[0]}" if done.returncode and "fleet-" in said[0] else ""


def from_there(hint: str, host: str) -> str:
    """A host's hint, as a command to paste here."""
    if re.match(r"fleet-\S+ [0-9a-f]{8}\b", hint):
        return re.sub(r"(fleet-\S+ )([0-9a-f]{8})\b", rf"\g<1>{host}:\2", hint)
    return shlex.join(["ssh", "-t", host, hint])


def ask(
    host: str,
    verb: str,
    options: Json | None,
    piped: Iterable[Json] = (),
    seconds: float = ACTION_SECONDS,
    quiet: bool = False,
) -> list[Json]:
    """A command's records from a host, marked with it. A login script's chatter is passed over."""
    (printed, complaint), found = run(host, verb, options, piped, seconds), []
    for line in printed.split("\n"):
        with suppress(ValueError):
            record = records.decode(line.encode()) | {"host": host}
            found.append(record | ({"hint": from_there(record["hint"], host)} if record.get("hint") else {}))
    if complaint and not quiet:
        errors.complain_once(complaint)
    return found


def everywhere(
    settings: Json, verb: str, options: Json | None, quiet: bool = False, slack: float = 0
) -> Iterator[Json]:
    """Ask every host side by side, starting now. One that fails costs a line on stderr, and hides nothing else."""

    def one(host: str) -> list[Json]:
        try:
            return ask(host, verb, options, seconds=settings["scan.host_timeout"] + slack, quiet=quiet)
        except FleetError as error:
            errors.complain_once(str(error))
            return []

    answers = ThreadPoolExecutor(32).map(one, settings["scan.hosts"])
    return (record for answer in answers for record in answer)


def attach(host: str, session: str, watch: bool) -> None:
    programs.interactive(
        [*ssh(host), "-t", host, remotely(["fleet-attach", *["--watch"] * watch, "--", session], "bare")]
    )
