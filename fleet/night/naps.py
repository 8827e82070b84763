"""What a sleeping hook is to be woken for."""

from __future__ import annotations

import os

from fleet import TYPE_CHECKING
from fleet.model.rules import line
from fleet.store import jobs, notes, requests, runs
from fleet.system import processes

if TYPE_CHECKING:
    from fleet.model.nap import Nap


def stamp(path: str) -> tuple[int, int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size


def signs(nap: Nap) -> str:
    """While these stay the same, another look would show its hook nothing new."""
    session, request = nap["session"], nap["request"]
    if request is None:
        stored: object = line.will_continue(jobs.of(session)), notes.waiter(session)
    else:
        stored = requests.is_open(request), runs.unattended(session) is not None
    return repr((processes.lives(nap["owner"]), [stamp(path) for path in nap["files"]], stored))
