"""Run one of the user's checks."""

import os
import select
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache

from fleet.git import turns
from fleet.goals import imports
from fleet.goals.sites import Site
from fleet.model.goal import CheckResult
from fleet.system import files, lifeline, programs, secrets, times
from fleet.system.errors import FleetError

SHELL = shutil.which("bash", path=os.defpath) or "/bin/sh"
KEPT_OUTPUT = 3000  # bytes, from the end
RUNNER = 'eval "unset FLEET_CHECK; $FLEET_CHECK"'  # every user of the machine can read a process's arguments
TIMED_OUT = 124
LINGER = 0.5  # seconds for which output is still read after the shell has ended


class Unwanted(FleetError):
    """The check was ended, as nobody needs its result any more."""


def turn_in(repository: str, seconds: float = times.DAY) -> AbstractContextManager[None]:
    """One check at a time in a repository: those of its worktrees may share ports, caches and a database."""
    return turns.take("checks", repository, seconds)


def read_tail(child: subprocess.Popen[bytes], seconds: float, is_wanted: Callable[[], bool]) -> bytes:
    """The end of its output. What it started in the background may hold the pipe open for ever."""
    assert child.stdout
    deadline, asked, tail, listening = time.monotonic() + seconds, time.monotonic(), b"", True
    while (now := time.monotonic()) < deadline:
        if now - asked > 1:
            asked = now
            if not is_wanted():
                raise Unwanted("the goal has changed")
        if child.poll() is not None:
            deadline = min(deadline, now + LINGER)
        if listening and select.select([child.stdout], [], [], 0.1)[0]:
            chunk = os.read(child.stdout.fileno(), 1 << 16)
            tail, listening = (tail + chunk)[-4 * KEPT_OUTPUT :], bool(chunk)
        elif child.returncode is not None:
            break
        elif not listening:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.1)
    return tail


def execute(script: str, site: Site, seconds: float, is_wanted: Callable[[], bool]) -> tuple[int | None, str]:
    """Whatever it started ends with it, at the time limit, or with this process."""
    with (
        lifeline.family() as mark,
        subprocess.Popen(
            [SHELL, "-c", RUNNER],
            cwd=site.cwd,
            env={**site.env, **mark, "FLEET_CHECK": script},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as child,
    ):
        try:
            output = read_tail(child, seconds, is_wanted).decode(errors="replace")
            return child.poll(), secrets.mask(output)[-KEPT_OUTPUT:]
        finally:
            programs.end_group(child.pid)


def run(command: str, site: Site, seconds: float, is_wanted: Callable[[], bool]) -> CheckResult:
    script = site.commands[command]
    is_watched = "|" in script or not site.is_alone()
    with lifeline.scratch_folder() if is_watched else nullcontext(os.devnull) as scratch:
        notes, witness = f"{scratch}/pipes", f"{scratch}/imports"
        if "|" in script:
            from fleet.goals import pipes  # noqa: PLC0415 - 5 ms, for the parser

            script = pipes.watched(script, notes)
        if not site.is_alone():
            site = site._replace(env=site.env | imports.for_python(site.env, site.moves, witness))
        status, output = execute(script, site, seconds, is_wanted)
        imports.refuse_if_witnessed(witness, site.moves)
        if status is None:
            status, output = TIMED_OUT, f"{output}\n(ended at the time limit of {times.span(seconds)})"
        elif status == 0 and os.path.exists(notes):
            status = int(files.read(notes).split()[0])
            output += f"\n(a command before the end of a pipe failed with {status})"
    return {"command": command, "status": status, "output": output}


@cache
def syntax_error(command: str) -> str | None:
    parsed = programs.run([SHELL, "-O", "extglob", "-n"], command, env={})
    return secrets.mask(parsed.stderr.strip().splitlines()[0].partition(": ")[2]) if parsed.returncode else None


def is_found(program: str, cwd: str, env: dict[str, str]) -> bool:
    return not programs.run([SHELL, "-c", 'read -r word; command -v -- "$word"'], program, env=env, cwd=cwd).returncode
