"""Clean up after this process, whatever ends it. No handler can do that for SIGKILL."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from fleet.system import inspection

WATCHER = 'read -r _ || exec "$@"'  # its input ends with no line only if this process has died


@contextmanager
def on_death(argv: Sequence[str]) -> Iterator[None]:
    """Have a program run if this process dies within the block."""
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", WATCHER, "sh", *argv],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,
        start_new_session=True,
    )
    try:
        yield
    finally:
        watcher.communicate(b"\n")


@contextmanager
def scratch_folder() -> Iterator[str]:
    """The pause lets whatever works in it be ended first."""
    parent = os.path.realpath(tempfile.gettempdir())
    plain = parent if re.fullmatch(r"[\w/.+@-]+", parent) else "/tmp"  # its path goes into scripts' first lines
    with (
        tempfile.TemporaryDirectory(prefix="fleet-", dir=plain, ignore_cleanup_errors=True) as folder,
        on_death(["/bin/sh", "-c", 'sleep 2; chmod -R u+w "$1"; rm -rf "$1"', "sh", folder]),
    ):
        yield os.path.realpath(folder)


def end_marked(mark: str) -> None:
    """Kill the processes that have this variable, their children, and the groups that they lead."""
    ended: set[int] = set()
    while marked := {pid for pid in psutil.pids() if mark in inspection.environment(pid)} - ended:
        ended |= marked
        for pid in marked:
            with suppress(psutil.Error, OSError):
                leader = psutil.Process(pid)
                family, leads = [leader, *leader.children(recursive=True)], os.getpgid(pid) == pid
                for process in family:
                    with suppress(psutil.Error):
                        process.kill()
                if leads:
                    os.killpg(pid, 9)


@contextmanager
def family() -> Iterator[dict[str, str]]:
    """Gives a variable. Whatever is started with it ends with the block, even as a daemon."""
    mark = f"STARTED_BY_FLEET_{os.urandom(8).hex().upper()}"
    with on_death([sys.executable, "-P", "-m", __name__, mark]):
        try:
            yield {mark: "1"}
        finally:
            end_marked(mark)


if __name__ == "__main__":
    end_marked(sys.argv[1])
