"""Two lines in the user's crontab."""

import shlex
from contextlib import suppress

import psutil

from fleet.system import programs
from fleet.system.errors import FleetError

NAME, MARK = "cron", " # fleet-toolkit"


def table() -> list[str]:
    """Its lines. A table that cannot be read is not an empty one, which would be written over."""
    done = programs.run(["crontab", "-l"])
    if done.returncode and "no crontab" not in done.stderr.lower():
        raise FleetError(f"your crontab cannot be read: {done.stderr.strip()}")
    return done.stdout.removesuffix("\n").split("\n") if done.stdout else []


def write(ours: list[str]) -> None:
    theirs = [line for line in table() if not line.endswith(MARK)]
    programs.output(["crontab", "-"], "".join(f"{line}\n" for line in theirs + ours))


def available() -> bool:
    with suppress(FleetError):
        return table() is not None
    return False


def install(argv: list[str], env: dict[str, str], minutes: int) -> None:
    command = shlex.join(["env", *(f"{name}={value}" for name, value in env.items()), *argv])
    if "\n" in command or "\\" in command:
        raise FleetError("cron cannot run a path that holds a backslash or a line break")
    command = command.replace("%", "\\%") + MARK
    write([f"*/{minutes} * * * * {command}", f"@reboot {command}"])


def installed() -> bool:
    return available() and any(line.endswith(MARK) for line in table())


def trouble() -> tuple[str, str] | None:
    running = any(process.info["name"] in ("cron", "crond") for process in psutil.process_iter(["name"]))
    return None if running else ("no cron daemon is running", "sudo service cron start")


def remove() -> None:
    write([])
