"""Where a process comes from, found out without a costly import. One that is gone or hidden comes from nowhere."""

from __future__ import annotations

import os

from fleet.system.processes import LINUX


def variable(pid: int, name: str) -> str | None:
    """Of the environment that it was started with."""
    if not LINUX:
        from fleet.system import inspection  # noqa: PLC0415 - 10 ms, for psutil

        return inspection.environment(pid).get(name)
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            _, _, rest = (b"\0" + file.read()).partition(f"\0{name}=".encode())
    except OSError:
        return None
    return os.fsdecode(rest.partition(b"\0")[0]) or None


def parent(pid: int) -> int:
    """0 for none."""
    if not LINUX:
        import psutil  # noqa: PLC0415 - 15 ms

        try:
            return psutil.Process(pid).ppid()
        except psutil.Error:
            return 0
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[1])
    except OSError:
        return 0
