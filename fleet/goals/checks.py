"""Run one of the user's checks."""

import os
import select
import shutil
import subprocess
import time

from fleet import Json
from fleet.agents.claude import launch
from fleet.system import programs, times

KEPT_OUTPUT = 3000  # bytes, from the end
TIMED_OUT = 124


def run(command: str, cwd: str, env: Json, seconds: float) -> Json:
    """`{command, status, output}`. Whatever it started ends with it, or at the time limit."""
    # It runs the agent's code, which gets none of the variables that pay for a model.
    environment = launch.Command([], cwd, dict.fromkeys(launch.PAYERS) | env).environment()
    shell, deadline, tail = shutil.which("bash", path=os.defpath) or "/bin/sh", time.monotonic() + seconds, b""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([shell, "-c", command], cwd=cwd, env=environment, start_new_session=True, **streams) as child:  # type: ignore[call-overload]
        try:
            while time.monotonic() < deadline:
                over = child.poll() is not None
                deadline = min(deadline, time.monotonic() + 0.5) if over else deadline
                chunk = os.read(child.stdout.fileno(), 1 << 16) if select.select([child.stdout], [], [], 0)[0] else b""
                tail = (tail + chunk)[-KEPT_OUTPUT:]
                if not chunk:
                    if over:
                        break
                    time.sleep(0.02)
            status = child.poll()
        finally:
            programs.end_group(child.pid)
    note = "" if status is not None else f"\n(ended at the time limit of {times.span(seconds)})"
    return {
        "command": command,
        "status": TIMED_OUT if status is None else status,
        "output": tail.decode(errors="replace") + note,
    }
