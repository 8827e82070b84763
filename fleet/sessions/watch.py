"""Follow states over time."""

import select
import sys
import time
from collections.abc import Callable, Collection, Iterator

from fleet.model.rules import attention, state
from fleet.model.session import Session, State
from fleet.model.settings import Settings
from fleet.sessions import everywhere
from fleet.system import times
from fleet.system.errors import complain

LOOK_EVERY, LOOK_AT_HOSTS_EVERY = 0.15, 1  # seconds


def pause(seconds: float) -> None:
    """Sleep, but end at once when nobody reads our output any more."""
    poller = select.poll()
    poller.register(sys.stdout, 0)
    events = [event for _, event in poller.poll(seconds * 1000)]
    if any(event & (select.POLLERR | select.POLLHUP) for event in events):
        raise BrokenPipeError
    if events:  # macOS cannot poll a terminal, and says so at once
        time.sleep(seconds)


def has_news(old: Session, new: Session) -> bool:
    """A new state, a new request, or a whole turn between two looks."""
    if old["state"] != new["state"]:
        return True
    if old["gate"] and new["gate"] and old["gate"]["id"] != new["gate"]["id"]:
        return True
    settled = new["state"] not in ("run", "stalled", "gate")
    return settled and old["last_activity"] != new["last_activity"]


def changes(settings: Settings, listing: Callable[[], list[Session]], every: float) -> Iterator[Session]:
    """Each session once, then again whenever it has news."""
    last: dict[str, Session] = {}
    while True:
        sessions = {session["id"]: session for session in listing()}
        if left := {key: old for key, old in last.items() if key not in sessions and old["process"]}:
            sessions |= everywhere.refreshed(settings, left)
        sessions = {key: state.add(session, settings, time.time()) for key, session in sessions.items()}
        for key, session in sessions.items():
            if key not in last:
                yield {**session, "previous": None}
            elif has_news(last[key], session):
                yield {**session, "previous": last[key]["state"]}
        last = sessions
        pause(every)


def standing(session: Session) -> str:
    said = f"{session['name'] or session['id']} is {session['state']}: {session['reason']}"
    job = session["job"]
    return f"{said} Its {job['kind']} is {job['reason']}." if job and job["held"] else said


def wait(
    settings: Settings, sessions: list[Session], states: Collection[State], timeout: float | None
) -> Iterator[Session]:
    """Each session as it reaches one of the states."""
    began = time.monotonic()
    waiting = {session["id"]: session for session in sessions}
    while True:
        for key in list(waiting):
            session = state.add(waiting[key], settings, time.time())
            if attention.has_reached(session, states):
                yield session
            elif attention.needs_help(session, settings, time.time()):
                complain(f"it cannot get there unaided. {standing(session)}")
            elif timeout is not None and time.monotonic() - began >= timeout:
                complain(f"timed out after {times.span(timeout)}. {standing(session)}")
            else:
                continue
            del waiting[key]
        if not waiting:
            return
        pause(LOOK_AT_HOSTS_EVERY if any(session["host"] for session in waiting.values()) else LOOK_EVERY)
        waiting = everywhere.refreshed(settings, waiting)
