"""A waiting `asyncRewake` hook: the way to continue a session that cannot be typed into.

Claude Code tells the model that what such a hook says is not the user speaking. So it only ever says
to continue.
"""

import os
import signal
import sys
import time

from fleet import Json, hook
from fleet.night import jobs, queue
from fleet.store import database as store
from fleet.system import locks, processes, times

POLL = 0.5


def in_tmux(pid: int) -> bool:
    """Other terminals may answer this hook and still refuse a scheduler's sweep."""
    from fleet import terminals
    from fleet.terminals import tmux

    inside = terminals.occupant(pid, os.environ) if os.environ.get("TMUX") else None
    return bool(inside and tmux.find(inside))


def wait(payload: Json) -> None:
    session, owner = payload["session_id"], processes.mark(hook.claude_pid())
    if payload["hook_event_name"] != "StopFailure" or payload.get("agent_id") or hook.scripted() or in_tmux(owner[0]):
        return

    def awaited() -> bool:
        return any(job["text"] is None or job["status"] == "running" for job in queue.in_line(queue.of([session])))

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with locks.held(f"waiter-{session}", 0):
            # The other StopFailure hook queues the job at the same time.
            if times.until(awaited, 5, every=0.1):
                store.put(session, "waiter", {"process": processes.mark(os.getpid()), "go": False})
            while awaited() and processes.lives(owner):
                if (store.get(session, "waiter") or {}).get("go"):
                    print(jobs.CONTINUE, file=sys.stderr, flush=True)
                    sys.exit(2)
                time.sleep(POLL)
    except locks.Busy:
        return
