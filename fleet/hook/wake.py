"""A hook that waits after a failure: the way to continue a session that cannot be typed into.

The model is told that what such a hook says is not the user speaking. So it only ever says to continue.
"""

import os
import signal
import sys
import time
from contextlib import suppress

from fleet import terminals
from fleet.agents.claude.hooks import Hook
from fleet.model.rules import changes, line
from fleet.store import jobs, notes
from fleet.system import locks, processes, times
from fleet.terminals import tmux

POLL = 0.5
QUEUEING = 15  # seconds that the other hook's step may take to queue the resume


def in_tmux(pid: int) -> bool:
    """Other terminals may answer this hook and still refuse a scheduler's sweep."""
    inside = terminals.occupant(pid, os.environ) if tmux.around(os.environ) else None
    return bool(inside and tmux.find(inside))


def wait(hook: Hook) -> None:
    if hook.kind != "failure" or hook.subagent or hook.scripted or in_tmux(hook.pid):
        return
    owner = processes.identify(hook.pid)

    def is_awaited() -> bool:
        return line.will_continue(jobs.of(hook.session))

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(locks.Busy), locks.held(f"waiter-{hook.session}", 0):
        notes.put_waiter(hook.session, {"process": processes.identify(os.getpid()), "go": False})
        times.until(is_awaited, QUEUEING, every=0.1)
        while is_awaited() and processes.lives(owner):
            waiter = notes.waiter(hook.session)
            if waiter and waiter["go"]:
                hook.wake(changes.CONTINUE)
            time.sleep(POLL)
