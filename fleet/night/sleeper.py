"""The sleeper sends the jobs that fall due before the next sweep, and then ends.

There is one for each environment that calls for it, and it serves only the sessions that it was called for.
So no session is paid for, or reopened, with the variables of another session's hook. A sweep calls it for all.
"""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.model.rules import line, pace
from fleet.night import awake
from fleet.store import database, jobs, machine
from fleet.system import processes

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from fleet.model.event import Result
    from fleet.model.job import Job
    from fleet.model.machine import Sleeper
    from fleet.model.settings import Settings

LONGEST_NAP = 0.5  # seconds; jobs come and go meanwhile, and the clock that it sleeps by stops with the machine


def soonest(active: list[Job], called: float, settings: Settings, now: float) -> dict[str, float]:
    """When each session needs a look, for those that do before the next sweep. The most urgent first."""
    horizon = min(called, now) + pace.sleeper_seconds(settings)
    looks: dict[str, float] = {}
    for job in line.by_urgency(active):
        at = pace.next_look(job, now)
        if at is not None and at <= horizon:
            looks[job["session"]] = min(at, looks.get(job["session"], at))
    return looks


def call(settings: Settings, session: str | None) -> None:
    """See that a sleeper looks after a session's jobs or, for a sweep, with None, after all."""
    now = time.time()
    if not soonest(jobs.of(session) if session else jobs.active(), now, settings, now):
        return
    from fleet.night import steps  # noqa: PLC0415 - 9 ms, for subprocess

    environment = steps.fingerprint()
    with database.Transaction():
        sleeper = machine.sleepers().get(environment)
        if not sleeper or not processes.lives(sleeper["process"]):
            sleeper = {"process": steps.start("sleeper", environment), "sessions": [], "sweep": False, "called": now}
        if session is None:
            sleeper["sweep"] = True
        elif session not in sleeper["sessions"]:
            sleeper["sessions"].append(session)
        machine.put_sleeper(environment, {**sleeper, "called": now})


def duties(environment: str, settings: Settings) -> tuple[Sleeper | None, dict[str, float]]:
    sleeper = machine.sleepers().get(environment)
    if not sleeper:
        return None, {}
    served = [job for job in jobs.active() if sleeper["sweep"] or job["session"] in sleeper["sessions"]]
    return sleeper, soonest(served, sleeper["called"], settings, time.time())


def resign(environment: str, settings: Settings) -> bool:
    """In one transaction, so that a call finds either a sleeper that will serve it or none."""
    with database.Transaction():
        if duties(environment, settings)[1]:
            return False
        machine.put_sleeper(environment, None)
    return True


def run(environment: str, load_settings: Callable[[], Settings]) -> Iterator[Result]:
    settings = load_settings()
    while True:
        sleeper, looks = duties(environment, settings)
        if not sleeper or not looks:
            if resign(environment, settings):
                return
            continue
        now = time.time()
        due = [session for session, at in looks.items() if at <= now]
        if not due:
            time.sleep(min(LONGEST_NAP, min(looks.values()) - now))
            continue
        from fleet.night.dispatch import Dispatcher  # noqa: PLC0415 - 45 ms and 8 MB, which waiting does not need

        settings = load_settings()
        dispatcher = Dispatcher(settings, machine.last_sweep(), sleeper["sweep"])
        results = [result for session in due for result in dispatcher.serve(session)]
        yield from results
        if results:
            awake.keep(settings)
        time.sleep(pace.GLANCE)
