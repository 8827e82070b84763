"""Two lines in the user's crontab, and a third while the doctor waits."""

import shlex
import shutil
import time
from contextlib import suppress

import psutil

from fleet.schedulers.entry import FLAG, Entry, beside_state_folder
from fleet.system import errors, programs
from fleet.system.errors import FleetError

NAME, MARK = "cron", " # fleet-toolkit"
BY_THE_MINUTE = True
AT_BOOT, EACH_MINUTE = "@reboot ", "* * * * * "
trace_file = beside_state_folder


def table() -> list[str]:
    """Its lines. A table that cannot be read is not an empty one, which would be written over."""
    done = programs.run(["crontab", "-l"])
    if done.returncode and "no crontab" not in done.stderr.lower():
        raise FleetError(f"your crontab cannot be read: {done.stderr.strip()}")
    return done.stdout.removesuffix("\n").split("\n") if done.stdout else []


def is_ours(line: str) -> bool:
    return line.endswith(MARK)


def write(lines: list[str]) -> None:
    programs.output(["crontab", "-"], "".join(f"{line}\n" for line in lines))


def theirs() -> list[str]:
    return [line for line in table() if not is_ours(line)]


def available() -> bool:
    with suppress(FleetError):
        return table() is not None
    return False


def install(entry: Entry) -> None:
    sweep = shlex.join(["env", *(f"{name}={value}" for name, value in entry.env.items()), entry.program, FLAG])
    # cron mails whatever a line prints, so one whose package is gone must print nothing.
    command = f"[ ! -e {shlex.quote(entry.program)} ] || {sweep} 2>>{shlex.quote(trace_file())}"
    if "\n" in command or "\\" in command:
        raise FleetError("cron cannot run a path that holds a backslash or a line break")
    command = command.replace("%", "\\%") + MARK
    write([*theirs(), f"*/{entry.minutes} * * * * {command}", AT_BOOT + command])


def installed() -> bool:
    return available() and any(map(is_ours, table()))


def trouble() -> tuple[str, str] | None:
    if not any(is_ours(line) and line.startswith("*/") for line in table()):
        return "its line in your crontab was changed or commented out", "fleet-install"
    running = any(process.info["name"] in ("cron", "crond") for process in psutil.process_iter(["name"]))
    return None if running else ("no cron daemon is running", "sudo service cron start")


def caveat() -> tuple[str, str] | None:
    return None


def is_kick(line: str) -> bool:
    return is_ours(line) and line.startswith(EACH_MINUTE)


def kick() -> None:
    """cron takes no orders, so this is the same command once more, for every minute."""
    lines = table()
    if not any(map(is_kick, lines)):
        usual = next(line for line in lines if is_ours(line) and line.startswith("*/"))
        time.sleep(1 - time.time() % 1)  # cron would miss a change in the same second as the last that it has read
        write([*table(), EACH_MINUTE + usual.split(maxsplit=5)[-1]])


def end_kick() -> None:
    lines = table()
    if any(map(is_kick, lines)):
        write([line for line in lines if not is_kick(line)])


def remove() -> None:
    """Refuses a table that cannot be read, unless cron itself is gone."""
    if not shutil.which("crontab"):
        errors.warn("crontab is not on PATH. If cron is still installed, take fleet's lines out with crontab -e")
        return
    kept = theirs()
    write(kept)
    if not kept:
        programs.run(["crontab", "-r"])
