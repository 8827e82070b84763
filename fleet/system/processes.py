"""Facts about processes. A process is its pid together with its start, as pids are reused."""

import os
import sys
import time

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    import psutil

LINUX = sys.platform == "linux"


def probe(pid: int) -> tuple[str, bool] | None:
    """A live process's start and whether it is suspended. None if it is dead, OSError if unknown.

    The start is spelled as in Claude Code's registry: clock ticks on Linux, `ps -o lstart` in UTC
    elsewhere.
    """
    if LINUX:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            os.stat("/proc/self/stat")  # without /proc, nothing is known
            return None
        return None if fields[0] in b"ZX" else (fields[19].decode(), fields[0] == b"T")
    import psutil

    try:
        process = psutil.Process(pid)
        status, start = process.status(), time.asctime(time.gmtime(process.create_time()))
    except psutil.NoSuchProcess:
        return None
    except psutil.Error as error:
        raise OSError(str(error)) from error
    return None if status == psutil.STATUS_ZOMBIE else (start, status == psutil.STATUS_STOPPED)


def same_start(one: str, other: str) -> bool:
    if one == other or one.isdigit() or other.isdigit():
        return one == other
    # A date follows the wall clock, which can be stepped between two readings.
    first, second = (time.mktime(time.strptime(text)) for text in (one, other))
    return abs(first - second) <= 5


def mark(pid: int) -> "list[Any]":
    """What identifies a process from now on."""
    return [pid, (probe(pid) or ["0"])[0]]


def lives(marked: "list[Any]") -> bool:
    found = probe(marked[0])
    return found is not None and same_start(marked[1], found[0])


def end(marked: "list[Any]", number: int, seconds: float) -> bool:
    """Signal the marked process and no other, and tell whether it then ended."""
    from signal import SIGCONT

    from fleet.system.times import until

    try:
        if lives(marked):
            os.kill(marked[0], number)
            os.kill(marked[0], SIGCONT)
    except ProcessLookupError:
        return True
    return until(lambda: not lives(marked), seconds)


def environment(pid: int) -> dict[str, str]:
    """Empty where the system hides it, as macOS may."""
    import psutil

    try:
        return psutil.Process(pid).environ()
    except (psutil.Error, OSError):
        return {}


def terminal(pid: int) -> str | None:
    import psutil
    import psutil._psposix

    # psutil lists the ttys once per process, and would not know one that is newer.
    getattr(psutil._psposix.get_terminal_map, "cache_clear", lambda: None)()
    try:
        return psutil.Process(pid).terminal()
    except psutil.Error:
        return None


def parents_on_terminal(pid: int) -> "list[psutil.Process]":
    """A process's ancestors, for as far up as they share its terminal."""
    import psutil

    found, tty = [], terminal(pid)
    try:
        for parent in psutil.Process(pid).parents() if tty else []:
            if parent.terminal() != tty:
                break
            found.append(parent)
    except psutil.Error:
        pass
    return found


def boot_time() -> float:
    if sys.platform == "linux":
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    import psutil

    return psutil.boot_time()
