"""Whether a process lives, found out without a costly import."""

from __future__ import annotations

import os
import sys
import time

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from fleet.system.process_id import ProcessId


LINUX = sys.platform == "linux"


def probe(pid: int) -> tuple[str, bool] | None:
    """A live process's start and whether it is suspended. None if it is dead, OSError if unknown.

    The start is in clock ticks on Linux, and elsewhere as `ps -o lstart` gives it in UTC.
    """
    if LINUX:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            os.stat("/proc/self/stat")  # without /proc, nothing is known
            return None
        return None if fields[0] in b"ZX" else (fields[19].decode(), fields[0] == b"T")
    import psutil  # noqa: PLC0415 - 15 ms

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


def identify(pid: int) -> ProcessId:
    """What tells this process from any later one with its pid."""
    found = probe(pid)
    return {"pid": pid, "start": found[0] if found else "0"}


def lives(process: ProcessId) -> bool:
    found = probe(process["pid"])
    return found is not None and same_start(process["start"], found[0])


def boot_time() -> float:
    if sys.platform == "linux":
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    import psutil  # noqa: PLC0415 - 15 ms

    return psutil.boot_time()
