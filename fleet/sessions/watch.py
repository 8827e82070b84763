"""Follow states over time."""

import math
import select
import sys
import time
from collections.abc import Collection, Iterator

from fleet.model.rules import attention, state
from fleet.model.session import Session, State
from fleet.model.settings import Settings
from fleet.sessions.followed import Followed, Sessions
from fleet.system import times
from fleet.system.errors import complain


class Pauses:
    """Between the looks of a command that prints what it sees."""

    def __init__(self, settings: Settings, followed: Followed, longest: float | None) -> None:
        from fleet.sessions import looks  # noqa: PLC0415 - 50 ms, for watchfiles

        self.followed, self.looks = followed, looks.Looks(settings, longest or looks.WIDEST_NET)
        self.output = select.poll()
        self.output.register(sys.stdout, 0)

    def wait(self, sessions: Sessions, until: float = math.inf) -> None:
        """Ends the command once nobody reads its output any more."""

        def is_over() -> bool:
            if any(event & (select.POLLERR | select.POLLHUP) for _, event in self.output.poll(0)):
                raise BrokenPipeError
            return self.followed.there.has_news() or time.monotonic() >= until

        self.looks.wait(list(sessions.values()), is_over)


def has_news(old: Session, new: Session) -> bool:
    """A new state, a new request, or a whole turn between two looks."""
    if old["state"] != new["state"]:
        return True
    if old["gate"] and new["gate"] and old["gate"]["id"] != new["gate"]["id"]:
        return True
    settled = new["state"] not in ("run", "stalled", "gate")
    return settled and old["last_activity"] != new["last_activity"]


def changes(settings: Settings, named: Sessions | None, every: float | None) -> Iterator[list[Session]]:
    """Each session once, then at each look those that have news."""
    followed, pauses = Followed(settings, named), None
    last: Sessions = {}
    while True:
        sessions = {key: state.add(session, settings, time.time()) for key, session in followed.look().items()}
        yield [
            {**session, "previous": last[key]["state"] if key in last else None}
            for key, session in sessions.items()
            if key not in last or has_news(last[key], session)
        ]
        last, pauses = sessions, pauses or Pauses(settings, followed, every)
        pauses.wait(sessions)


def standing(session: Session) -> str:
    said = f"{session['name'] or session['id']} is {session['state']}: {session['reason']}"
    job = session["job"]
    return f"{said} Its {job['kind']} is {job['reason']}." if job and job["held"] else said


def wait(
    settings: Settings, sessions: list[Session], states: Collection[State], timeout: float | None
) -> Iterator[Session]:
    """Each session as it reaches one of the states."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    pauses = None
    waiting = {session["id"]: session for session in sessions}
    while True:
        for key in list(waiting):
            session = state.add(waiting[key], settings, time.time())
            if attention.has_reached(session, states):
                yield session
            elif attention.needs_help(session, settings, time.time()):
                complain(f"it cannot get there unaided. {standing(session)}")
            elif timeout is not None and time.monotonic() >= deadline:
                complain(f"timed out after {times.span(timeout)}. {standing(session)}")
            else:
                continue
            del waiting[key]
        if not waiting:
            return
        pauses = pauses or Pauses(settings, Followed(settings, waiting), None)
        pauses.wait(waiting, deadline)
        waiting = {key: session for key, session in pauses.followed.look().items() if key in waiting}
