"""The one door to outside programs: an argument list, no shell, and a time limit."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

from fleet import TYPE_CHECKING
from fleet.system import processes, times
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from fleet.system.process_id import ProcessId


class Failed(FleetError):
    """A program is missing, took too long, or said no."""


class TimedOut(Failed):
    """It took too long."""


def end_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def end(process: ProcessId, number: int, seconds: float) -> bool:
    """Signal this process and no other, and tell whether it then ended."""
    with suppress(ProcessLookupError):
        if processes.lives(process):
            os.kill(process["pid"], number)
            os.kill(process["pid"], signal.SIGCONT)
    return times.until(lambda: not processes.lives(process), seconds)


def detach(
    argv: Sequence[str], env: Mapping[str, str] | None = None, log: str = os.devnull, stdin: str | int = ""
) -> ProcessId:
    """Start a program that outlives this one, and holds none of its terminal, pipes or directory.

    `stdin` is a text, or a descriptor.
    """
    source = subprocess.PIPE if isinstance(stdin, str) else stdin
    with open(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as out:
        child = subprocess.Popen(
            argv, stdin=source, stdout=out, stderr=out, env=env, cwd=os.sep, start_new_session=True
        )
    if child.stdin and isinstance(stdin, str):
        with suppress(BrokenPipeError), child.stdin:
            child.stdin.write(stdin.encode())
    return processes.identify(child.pid)


def run(
    argv: Sequence[str],
    stdin: str = "",
    *,
    seconds: float = 10,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end. At the time limit, its whole process group is ended."""
    name, pipe = os.path.basename(argv[0]), subprocess.PIPE
    # A file, as a helper that stays behind (ssh's shared connection) would hold a pipe open.
    # The folder is named, since tempfile's own search for one fails on a full disk.
    folder = os.environ.get("TMPDIR", "")
    with tempfile.TemporaryFile(dir=folder if os.path.isdir(folder) else "/tmp") as messages:
        try:
            child = subprocess.Popen(
                argv, stdin=pipe, stdout=pipe, stderr=messages, env=env, cwd=cwd, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise Failed(f"cannot run {name}: {getattr(error, 'strerror', error)}") from None
        with child:
            try:
                out = child.communicate(stdin.encode(errors="surrogateescape"), timeout=seconds)[0]
            except BaseException as error:
                end_group(child.pid)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise TimedOut(f"{name} did not answer within {seconds:g} s") from None
                raise
        messages.seek(0)
        err = messages.read().decode(errors="replace")
    return subprocess.CompletedProcess(argv, child.returncode, out.decode(errors="surrogateescape"), err)


def output(
    argv: Sequence[str],
    stdin: str = "",
    *,
    seconds: float = 10,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
) -> str:
    """What a program prints, if it succeeds."""
    done = run(argv, stdin, seconds=seconds, env=env, cwd=cwd)
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())[:300] or f"exit status {done.returncode}"
        raise Failed(f"{os.path.basename(argv[0])}: {said}")
    return done.stdout


def locate(name: str, bundled: str) -> str:
    """A macOS application's own program, which is often not on PATH."""
    return shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), f"/Applications/{bundled}"])) or name


def sibling(command: str) -> str:
    """The absolute path of another fleet command."""
    return os.path.join(os.path.dirname(os.path.abspath(sys.argv[0])), command)


def interactive(argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
    """Give the person's terminal to a program, also from inside a pipe."""
    with open(terminal() or "/dev/tty", "r+b", buffering=0) as tty:
        if subprocess.run(argv, stdin=tty, stdout=tty, env=env).returncode:
            raise Failed(f"{os.path.basename(argv[0])} could not attach")


def terminal() -> str | None:
    """The terminal's own device: tmux refuses /dev/tty."""
    names = (os.ttyname(stream) for stream in (2, 1, 0) if os.isatty(stream))
    return next((name for name in names if name != "/dev/tty"), None)
