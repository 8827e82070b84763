"""Follow states over time."""

import select
import sys
import time
from collections.abc import Callable, Collection, Iterator

from fleet import Json
from fleet.model.rules import state
from fleet.night import jobs
from fleet.sessions import everywhere
from fleet.system import times
from fleet.system.errors import complain

WAIT_EVERY = 0.15
JOB_DELAY = 3  # seconds that the hook may take to queue a resume after a failure


def pause(seconds: float) -> None:
    """Sleep, but end at once when nobody reads our output any more."""
    poller = select.poll()
    poller.register(sys.stdout, 0)
    events = [event for _, event in poller.poll(seconds * 1000)]
    if any(event & (select.POLLERR | select.POLLHUP) for event in events):
        raise BrokenPipeError
    if events:  # macOS cannot poll a terminal, and says so at once
        time.sleep(seconds)


def changes(settings: Json, listing: Callable[[], list[Json]], every: float) -> Iterator[Json]:
    """Each session once, then again whenever it has a new state, request or finished turn."""
    last: dict[str, Json] = {}

    def mark(session: Json) -> object:
        settled = session["state"] not in ("run", "stalled", "gate")
        return session["state"], (session["gate"] or {}).get("id"), settled and session["last_activity"]

    while True:
        sessions = {session["id"]: session for session in listing()}
        if left := {key: old for key, old in last.items() if key not in sessions and old["process"]}:
            sessions |= everywhere.refreshed(settings, left)
        sessions = {key: state.add(session, settings, time.time()) for key, session in sessions.items()}
        for key, session in sessions.items():
            if key not in last or mark(last[key]) != mark(session):
                yield session | {"previous": last[key]["state"] if key in last else None}
        last = sessions
        pause(every)


def stuck(session: Json, now: float) -> bool:
    """Whether nothing will change its state without a person's help. An idle one may get a prompt at any time."""
    kind, job, process = session["state"], session.get("job") or {}, session["process"] or {}
    if session.get("demo"):
        return True
    if job.get("status") in jobs.ACTIVE and not job["held"] and kind != "gate":
        return False
    if session["failure"] and now - times.epoch(session["failure"]["at"]) < JOB_DELAY:
        return False
    if kind == "gate":
        return not session["unattended"]
    return not process or process["status"] == "suspended" or kind in ("error", "done", "drift", "halted")


def wait(settings: Json, sessions: list[Json], states: Collection[str], timeout: float | None) -> Iterator[Json]:
    """Each session as it reaches one of the states."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    waiting = {session["id"]: session for session in sessions}
    while True:
        for key, facts in list(waiting.items()):
            session = state.add(facts, settings, time.time())
            now = f"{session.get('name') or key} is {session['state']}: {session['reason']}"
            if session["state"] in states:
                yield session
            elif stuck(session, time.time()):
                complain(f"it cannot get there unaided. {now}")
            elif time.monotonic() >= deadline:
                complain(f"timed out after {times.span(timeout or 0)}. {now}")
            else:
                continue
            del waiting[key]
        if not waiting:
            return
        pause(1 if any(session.get("host") for session in waiting.values()) else WAIT_EVERY)
        waiting = everywhere.refreshed(settings, waiting)
