"""The doctor's look at the scheduler: is its entry right, do its sweeps run, and what may they do?"""

import os
import time
from collections.abc import Iterator

from fleet import schedulers
from fleet.model.event import Finding
from fleet.model.machine import Scheduled
from fleet.model.rules import pace
from fleet.model.settings import Settings
from fleet.schedulers import Scheduler
from fleet.setup import access, install, package, probe
from fleet.setup.readiness import READ_ON, Line, finding_of, findings_of
from fleet.setup.traces import Log
from fleet.store import machine
from fleet.system import paths, times
from fleet.system.errors import FleetError

UNCHECKED = "So its PATH, login, folders, terminals and notifications are unchecked"


def scheduler_env() -> dict[str, str]:
    """What fleet-install has given a sweep."""
    scheduled = machine.scheduler()
    own = {name: os.environ[name] for name in ("HOME", "USER", "LOGNAME") if name in os.environ}
    return own | (scheduled["env"] if scheduled else {"PATH": os.environ.get("PATH", "")})


def obstacle(scheduler: Scheduler, scheduled: Scheduled | None) -> Line | None:
    """Why an installed entry does not run this fleet's sweep."""
    if not scheduled or scheduled["name"] != scheduler.NAME or "program" not in scheduled:
        return Line("its entry is left from an older release, or an install that failed", "fleet-install")
    program = scheduled["program"]
    if not os.path.exists(program):
        return Line(f"it runs {paths.tilde(program)}, which is gone", "fleet-install")
    if not package.is_own(program, "fleet-sweep"):
        return Line(f"it runs {paths.tilde(program)}, which is another fleet's", "fleet-install")
    trouble = scheduler.trouble()
    return Line(*trouble) if trouble else None


def check_scheduler(settings: Settings) -> Iterator[Line]:
    found, scheduled = [one for one in schedulers.ALL if one.installed()], machine.scheduler()
    if not found:
        remedy = "fleet-install" if any(one.available() for one in schedulers.ALL) else install.GET_CRON
        yield Line("none is installed, so nothing is resumed after a long wait or a reboot", remedy)
    for one in found:
        why, fix = obstacle(one, scheduled) or one.caveat() or ("installed", None)
        if not fix and scheduled and scheduled["minutes"] != pace.sweep_minutes(settings):
            why, fix = f"it sweeps every {scheduled['minutes']}m, but sweep.every has changed", "fleet-install"
        yield Line(f"{one.NAME}: {why}", fix)


def check_sweep(settings: Settings) -> Iterator[Line]:
    last, scheduled, now = machine.last_sweep(), machine.scheduler(), time.time()
    every, installed = 60 * pace.sweep_minutes(settings), machine.installed_at() or 0
    since = last["at"] if last else installed
    when = f"the last ran {times.span(now - since)} ago" if last else "none has run yet"
    is_late = now - since > (2 * every if last else every) + 60
    logs = [Log(schedulers.NAMED[scheduled["name"]].trace_file())] if scheduled else []
    if is_late or not last:  # otherwise its messages are those of a sweep that ran
        logs.append(Log(paths.log_file()))
    said = next(filter(None, (log.last_message() for log in logs if log.changed_after(since))), None)
    if said:
        yield Line(f"{when}, and a later start failed: {said}", "put that right, and run fleet-sweep")
    elif is_late or not (last or scheduled):
        yield Line(when, f"run fleet-sweep, and read {paths.tilde(paths.log_file())}")
    else:
        yield Line(when if last else "the first is due soon")


def probed(settings: Settings, scheduler: Scheduler, reach: access.Reach) -> Iterator[Finding]:
    if obstacle(scheduler, machine.scheduler()):
        raise FleetError(f"{scheduler.NAME} cannot run one", "put the scheduler's line right")
    found = probe.ask(scheduler, access.needs_of(settings, reach))
    if not package.is_own(found["program"], "fleet-sweep"):
        raise FleetError(f"{scheduler.NAME} ran another fleet, {paths.tilde(found['program'])}", "fleet-install")
    age = times.span(time.time() - found["at"])
    yield finding_of("probe", Line(f"{scheduler.NAME} ran one {age} ago, and saw what follows"))
    yield from found["findings"]


def findings_at_night(settings: Settings) -> Iterator[Finding]:
    """With no scheduler there is only this shell to ask, and the scheduler's own line has failed."""
    try:
        reach = access.reach_from_here(settings)
        yield from findings_of("reach", access.check_refusals(reach))
        if scheduler := next((one for one in schedulers.ALL if one.installed()), None):
            yield from probed(settings, scheduler, reach)
        else:
            yield from access.findings(access.needs_of(settings, reach), settings, scheduler_env(), None)
    except (FleetError, OSError) as error:
        fix = error.hint if isinstance(error, FleetError) else None
        yield finding_of("probe", Line(f"{error}. {UNCHECKED}", fix or READ_ON))
