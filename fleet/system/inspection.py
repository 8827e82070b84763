"""A closer look at a process, through psutil. That takes 10 ms to import, which a scan and a hook do not have."""

import os
from contextlib import suppress

import psutil

from fleet.system import programs


def environment(pid: int) -> dict[str, str]:
    """Empty where the system hides it, as macOS may."""
    with suppress(psutil.Error, OSError, SystemError):  # the last is how psutil before 7.2.2 can say so there
        return psutil.Process(pid).environ()
    return {}


def terminal(pid: int) -> str | None:
    """psutil lists the ttys once per process and does not know a newer one, so `ps` has the last word."""
    with suppress(psutil.Error, programs.Failed):
        if known := psutil.Process(pid).terminal():
            return known
        name = programs.run(["ps", "-o", "tty=", "-p", str(pid)]).stdout.strip()
        if name and os.path.exists(f"/dev/{name}"):
            return f"/dev/{name}"
    return None


def parents_on_terminal(pid: int) -> list[psutil.Process]:
    """A process's ancestors, for as far up as they share its terminal."""
    found: list[psutil.Process] = []
    with suppress(psutil.Error):
        process, tty = psutil.Process(pid), terminal(pid)
        listed = process.terminal() is not None
        for parent in process.parents() if tty else []:
            if (parent.terminal() if listed else terminal(parent.pid)) != tty:
                break
            found.append(parent)
    return found
