"""The sleeper sends the jobs that fall due before the next sweep, and then ends.

There is one for each environment that calls for it, and it serves only the sessions that it was called for.
So no session is paid for, or reopened, with the variables of another session's hook. A sweep calls it for all.
"""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.model.rules import line, pace
from fleet.night import awake, wake
from fleet.store import database, jobs, machine, tasks
from fleet.system import processes

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from fleet.model.event import Result
    from fleet.model.job import Job
    from fleet.model.settings import Settings
    from fleet.model.task import Agenda

LONGEST_NAP = 0.5  # seconds; jobs come and go meanwhile, and the clock that it sleeps by stops with the machine
BACKLOG = "backlog"  # stands among the sessions, for the next task that falls due


def soonest(
    active: list[Job], agenda: Agenda | None, called: float, settings: Settings, now: float
) -> dict[str, float]:
    """When each session needs a look, for those that do before the next sweep. The most urgent first."""
    horizon = min(called, now) + pace.sleeper_seconds(settings)
    looks: dict[str, float] = {}
    for job in line.by_urgency(active):
        at = pace.next_look(job, now)
        if at is not None and at <= horizon:
            looks[job["session"]] = min(at, looks.get(job["session"], at))
    if agenda and agenda["at"] and agenda["at"] <= horizon:
        looks[BACKLOG] = agenda["at"]
    return looks


def call(settings: Settings, session: str | None) -> None:
    """See that a sleeper looks after a session's jobs or, for a sweep, with None, after all."""
    now = time.time()
    agenda = tasks.agenda() if session in (None, BACKLOG) else None
    if not soonest(jobs.of(session) if session else jobs.active(), agenda, now, settings, now):
        return
    from fleet.actions import steps  # noqa: PLC0415 - 11 ms, for subprocess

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


class Watch:
    """One sleeper's life."""

    def __init__(self, environment: str, settings: Settings) -> None:
        self.environment, self.settings = environment, settings
        self.left_to_others: list[Job] = []  # which it has tried, and lacks the login for
        self.served_at = 0.0

    def duties(self) -> tuple[bool, dict[str, float]]:
        """Whether it acts for a sweep, and when each of its sessions needs a look."""
        sleeper = machine.sleepers().get(self.environment)
        if not sleeper or self.served_at > sleeper["called"] + pace.sleeper_seconds(self.settings):
            return False, {}
        served = [job for job in jobs.active() if sleeper["sweep"] or job["session"] in sleeper["sessions"]]
        if not sleeper["sweep"]:
            served = [job for job in served if job not in self.left_to_others]
        agenda = tasks.agenda() if sleeper["sweep"] or BACKLOG in sleeper["sessions"] else None
        return sleeper["sweep"], soonest(served, agenda, sleeper["called"], self.settings, time.time())

    def resign(self) -> bool:
        """In one transaction, so that a call finds either a sleeper that will serve it or none."""
        with database.Transaction():
            if self.duties()[1]:
                return False
            machine.put_sleeper(self.environment, None)
        return True

    def serve(self, sessions: list[str], sweep: bool) -> list[Result]:
        from fleet.night.dispatch import Dispatcher  # noqa: PLC0415 - 48 ms

        dispatcher = Dispatcher(self.settings, machine.last_sweep(), sweep)
        results = [result for session in sessions if session != BACKLOG for result in dispatcher.serve(session)]
        if BACKLOG in sessions:
            wake.backlog_on_time()
        for refused in {result["id"] for result in results if not result["ok"]}:
            wake.backlog_for(refused or "")
        self.left_to_others += [job for job in jobs.of_all(sessions) if job["wait"] and job["wait"]["on"] == "sweep"]
        self.served_at = time.time()
        if results:
            awake.keep(self.settings)
        return results


def run(environment: str, load_settings: Callable[[], Settings]) -> Iterator[Result]:
    watch = Watch(environment, load_settings())
    while True:
        sweep, looks = watch.duties()
        now = time.time()
        if due := [session for session, at in looks.items() if at <= now]:
            watch.settings = load_settings()
            yield from watch.serve(due, sweep)
            time.sleep(pace.GLANCE)
        elif looks:
            time.sleep(min(LONGEST_NAP, min(looks.values()) - now))
        elif watch.resign():
            return
