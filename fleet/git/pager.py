"""The pager that git would use for a diff."""

import os
import signal
import subprocess

from fleet.git import commands as git
from fleet.system import records

SWITCHES = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def command(cwd: str) -> str | None:
    for_diff = "\n".join(git.lines(cwd, "config", "pager.diff")) or "true"
    if not SWITCHES.get(for_diff.lower(), True):
        return None
    is_own = for_diff.lower() not in SWITCHES and "GIT_PAGER" not in os.environ
    return for_diff if is_own else "\n".join(git.lines(cwd, "var", "GIT_PAGER"))


def show(data: bytes, cwd: str) -> None:
    pager = command(cwd)
    signal.signal(signal.SIGINT, lambda *_: None)  # which is the pager's to act on
    env = {"LESS": "FRX", "LV": "-c", **os.environ}
    if not pager or subprocess.run(pager, shell=True, input=data, env=env).returncode == 127:
        records.write(data)
