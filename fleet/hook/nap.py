"""How a hook waits for hours at no cost: it becomes a shell that sleeps, which becomes the hook again when woken."""

from __future__ import annotations

import json
import os
import socket
import sys
import tempfile
import time
from contextlib import chdir, suppress

from fleet import TYPE_CHECKING
from fleet.actions import steps
from fleet.night import naps
from fleet.store import database
from fleet.system import locks, paths

if TYPE_CHECKING:
    from fleet.agents.claude.hooks import Hook
    from fleet.model.nap import Nap
    from fleet.system.process_id import ProcessId

AWAKE, GLANCE = 3, 0.1  # seconds for which it looks by itself, as changes come in bursts, and between those looks
NET = 1  # seconds between its looks where it cannot sleep
PATIENCE = 1  # seconds, for another hook that is starting the lookout
DOOR = "lookout.sock"  # in the state directory, whose whole path may be too long for a socket's
LINE = 3  # the descriptor of the connection to the lookout
SLEEP = f'read -r _ <&{LINE} 2>/dev/null; exec "$@" {LINE}<&-'


def knock() -> socket.socket:
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(DOOR)
        return line.dup()


def call_lookout() -> socket.socket:
    """A connection to the one that runs, or to a new one."""
    with locks.held("lookout", PATIENCE), chdir(paths.state_dir()):
        with suppress(FileNotFoundError, ConnectionRefusedError):
            return knock()
        with suppress(FileNotFoundError):
            os.unlink(DOOR)
        with socket.socket(socket.AF_UNIX) as door:
            door.bind(DOOR)
            os.chmod(DOOR, 0o600)
            door.listen()
            line = knock()
            steps.start("lookout", "-", door.fileno())
            return line


class Waiting:
    """A hook between its looks."""

    def __init__(self, hook: Hook, owner: ProcessId, files: list[str], request: int | None) -> None:
        self.hook, self.woke = hook, time.monotonic()
        self.nap: Nap = {
            "session": hook.session,
            "owner": owner,
            "files": files,
            "request": request,
            "signs": "",
            "until": None,
        }
        self.nap["signs"] = naps.signs(self.nap)

    def pause(self, memory: object, until: float | None = None) -> None:
        """Until the next look is due. After a sleep it does not return: the hook starts anew, with `memory`."""
        if time.monotonic() < self.woke + AWAKE:
            time.sleep(GLANCE)
        else:
            with suppress(OSError, locks.Busy):
                self.sleep(memory, until)
            time.sleep(NET)
        self.nap["signs"] = naps.signs(self.nap)

    def sleep(self, memory: object, until: float | None) -> None:
        with tempfile.TemporaryFile(dir=paths.state_dir()) as call:
            call.write(self.hook.again(memory))
            call.seek(0)
            os.dup2(call.fileno(), sys.stdin.fileno())
        line = call_lookout()
        line.sendall(json.dumps({**self.nap, "until": until}).encode() + b"\n")
        database.close()
        os.set_inheritable(os.dup2(line.fileno(), LINE), True)
        os.execv("/bin/sh", ["sh", "-c", SLEEP, "sh", *sys.argv])
