"""Run one of the user's checks."""

import os
import select
import shutil
import subprocess
import time

from fleet.agents.claude import variables
from fleet.model.goal import CheckResult, Goal
from fleet.system import programs, times

KEPT_OUTPUT = 3000  # bytes, from the end
RUNNER = 'eval "unset FLEET_CHECK; $FLEET_CHECK"'  # every user of the machine can read a process's arguments
TIMED_OUT = 124
CANNOT_START = (126, 127)
LINGER = 0.5  # seconds for which output is still read after the shell has ended


def read_tail(child: subprocess.Popen[bytes], seconds: float) -> bytes:
    """The end of its output. What it started in the background may hold the pipe open for ever."""
    assert child.stdout
    deadline, tail = time.monotonic() + seconds, b""
    while time.monotonic() < deadline:
        ended = child.poll() is not None
        if ended:
            deadline = min(deadline, time.monotonic() + LINGER)
        readable = select.select([child.stdout], [], [], 0)[0]
        chunk = os.read(child.stdout.fileno(), 1 << 16) if readable else b""
        if chunk:
            tail = (tail + chunk)[-KEPT_OUTPUT:]
        elif ended:
            break
        else:
            time.sleep(0.02)
    return tail


def run(command: str, goal: Goal, seconds: float) -> CheckResult:
    """Whatever it started ends with it, or at the time limit."""
    with subprocess.Popen(
        [shutil.which("bash", path=os.defpath) or "/bin/sh", "-c", RUNNER],
        cwd=goal["cwd"],
        env=variables.unpaid({**goal["env"], "FLEET_CHECK": command}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as child:
        try:
            output = read_tail(child, seconds).decode(errors="replace")
            status = child.poll()
        finally:
            programs.end_group(child.pid)
    if status is None:
        status, output = TIMED_OUT, f"{output}\n(ended at the time limit of {times.span(seconds)})"
    return {"command": command, "status": status, "output": output}
