"""A hook that waits after a failure: the way to continue a session that cannot be typed into.

The model is told that what such a hook says is not the user speaking. So it only ever says to continue.
"""

import os
import signal
import sys

from fleet import terminals
from fleet.agents.claude.hooks import Hook
from fleet.hook.nap import Waiting
from fleet.model.rules import changes, line
from fleet.store import database, jobs, notes
from fleet.system import processes, times
from fleet.system.process_id import ProcessId
from fleet.terminals import tmux

QUEUEING = 15  # seconds that the other hook's step may take to queue the resume


def in_tmux(pid: int) -> bool:
    """Other terminals may answer this hook and still refuse a scheduler's sweep."""
    inside = terminals.occupant(pid, os.environ) if tmux.around(os.environ) else None
    return bool(inside and tmux.find(inside))


def is_awaited(session: str) -> bool:
    return line.will_continue(jobs.of(session))


def begin(hook: Hook) -> ProcessId | None:
    """The session's process, if this hook is to wait in it. One is enough."""
    if hook.kind != "failure" or hook.subagent or hook.scripted or in_tmux(hook.pid):
        return None
    owner = processes.identify(hook.pid)
    with database.Transaction():
        if (other := notes.waiter(hook.session)) and processes.lives(other["process"]):
            return None
        notes.put_waiter(hook.session, {"process": processes.identify(os.getpid()), "go": False})
    times.until(lambda: is_awaited(hook.session), QUEUEING, every=0.1)
    return owner


def wait(hook: Hook) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    owner: ProcessId | None = hook.memory or begin(hook)
    if not owner:
        return
    waiting = Waiting(hook, owner, [], None)
    while is_awaited(hook.session) and processes.lives(owner):
        waiter = notes.waiter(hook.session)
        if waiter and waiter["go"]:
            hook.wake(changes.CONTINUE)
        waiting.pause(owner)
