"""fleet-resume-due: queue what the hooks missed, and send what is due."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.model.rules import jobs as rules
from fleet.model.rules import line
from fleet.model.rules import presence as presence_rules
from fleet.night import awake, presence, situation, wake
from fleet.sessions import scan
from fleet.store import goals, intents, jobs, machine, runs
from fleet.system import times

if TYPE_CHECKING:
    from collections.abc import Iterator

    from fleet.model.event import Result
    from fleet.model.facts import Facts
    from fleet.model.job import Job
    from fleet.model.machine import Sweep
    from fleet.model.settings import Settings

LOOK_BACK = 8 * times.DAY  # a weekly limit can be that old when its reset comes
LONGEST_PASS = 200  # seconds after which the sleeper takes over
FOR_REPLY, FOR_TRIAL = 15, 60  # seconds that it waits for a reply to a prompt, and to one that others wait for


def note_forks(found: dict[str, Facts]) -> None:
    """A fork that the person prompted has taken the work over. Only its transcript names the original."""
    waiting = {job["session"]: job for job in jobs.active() if line.gives_way(job)}
    for session, facts in found.items():
        if job := waiting.get(facts["transcript"]["forked_from"] or ""):
            sign = presence_rules.last_prompt(facts, intents.of(session))
            if sign and sign["at"] > job["created"]:
                presence.note(job["session"], "ended", "you forked it")


def needs_dispatcher(facts: Facts, settings: Settings) -> bool:
    """Most sessions do not, which spares a sweep their locks and most of its imports."""
    waiting = line.in_line(facts["jobs"])
    if situation.wanted_job(facts, settings) or any(job["status"] == "running" for job in waiting):
        return True
    for job in waiting:
        decision = rules.decide(job, situation.gather(facts, "", sweep=True), settings, time.time())
        if decision["step"] == "check" or decision["job"] != job:
            return True
    return False


def to_serve(found: dict[str, Facts], settings: Settings) -> list[str]:
    """The most urgent first."""
    with_jobs = [job["session"] for job in line.by_urgency(jobs.active())]
    chosen = []
    for session in dict.fromkeys([*with_jobs, *found]):
        try:
            if session not in found or needs_dispatcher(found[session], settings):
                chosen.append(session)
        except Exception:  # the dispatcher will meet it too, and deal with it
            chosen.append(session)
    return chosen


def under_way(active: list[Job], now: float) -> list[str]:
    """The sessions whose jobs are worth a sweep's staying on for: for a reply, or behind a trial."""
    behind = [job for job in active if job["wait"] and job["wait"]["on"] == "trial"]
    running = [job for job in active if job["status"] == "running"]
    patience = FOR_TRIAL if behind else FOR_REPLY
    awaited = [job for job in running if job["sent"] and abs(now - job["sent"]["at"]) < patience]
    if running and not awaited:
        return []
    return [job["session"] for job in line.by_urgency(awaited + behind)]


def dispatch(sessions: list[str], settings: Settings, last: Sweep | None, dry_run: bool) -> Iterator[Result]:
    from fleet.night.dispatch import Dispatcher  # noqa: PLC0415 - 45 ms

    dispatcher, deadline = Dispatcher(settings, last, sweep=True, dry_run=dry_run), time.monotonic() + LONGEST_PASS
    while sessions:
        for session in dict.fromkeys(sessions):
            if time.monotonic() > deadline:
                return
            yield from dispatcher.serve(session)
        sessions = [] if dry_run else under_way(jobs.active(), time.time())
        if sessions:
            time.sleep(0.1)


def run(settings: Settings, dry_run: bool) -> Iterator[Result]:
    last, this = machine.last_sweep(), situation.clocks()
    # Failures from before the last sweep were dealt with then.
    after = max(this["at"] - LOOK_BACK, min(this["at"] - times.DAY, last["at"] if last else 0))
    taken_on = {*scan.with_active_jobs(), *runs.every_unattended(), *goals.being_driven()}
    found = scan.gather(settings, after, taken_on)
    if not dry_run:
        note_forks(found)
        machine.put_sweep(this)
    if sessions := to_serve(found, settings):
        yield from dispatch(sessions, settings, last, dry_run)
    if not dry_run:
        wake.backlog_if_due(settings)
        awake.keep(settings)
