"""Have the scheduler itself run the checks that depend on who runs them.

The doctor leaves a request, and has the scheduler start its usual entry. fleet-sweep renames the request to take it,
runs `fleet-doctor --probe` in place of a sweep, and removes the request when that has ended.
"""

import json
import os
import signal
import sys
import time
from contextlib import suppress

from fleet import schedulers
from fleet.model.probe import Needs, Probe
from fleet.model.settings import Settings
from fleet.schedulers import Scheduler
from fleet.setup import access
from fleet.setup.readiness import READ_ON
from fleet.setup.traces import Traces
from fleet.store import machine
from fleet.system import errors, locks, paths, programs, times
from fleet.system.errors import FleetError

TO_START, TO_START_BY_THE_MINUTE, TO_FINISH = 20, 70, 60  # seconds
LONGEST = TO_START_BY_THE_MINUTE + TO_FINISH
BETWEEN_KICKS = 2  # a kick is lost while a sweep runs
FRESH_FOR = 600  # seconds for which a probe that passed spares the person another wait for cron


def wanted_file() -> str:
    return f"{paths.state_dir()}/probe.wanted"


def taken_file() -> str:
    return f"{paths.state_dir()}/probe.taken"


def withdraw() -> None:
    for file in wanted_file(), taken_file():
        with suppress(FileNotFoundError):
            os.unlink(file)


def answer(settings: Settings) -> None:
    """In the process that the scheduler has started."""
    signal.alarm(TO_FINISH)
    scheduled = machine.scheduler()
    if not scheduled or not os.path.exists(taken_file()):
        raise errors.Misuse("--probe is for the scheduler, when fleet-doctor has asked it")
    with open(taken_file(), encoding="utf-8") as file:
        needs: Needs = json.load(file)
    with suppress(FleetError):
        schedulers.NAMED[scheduled["name"]].end_kick()  # as the doctor may have been killed
    findings = list(access.findings(needs, settings, os.environ, scheduled["name"]))
    program = os.path.realpath(programs.sibling("fleet-sweep"))
    machine.put_probe({"at": time.time(), "program": program, "needs": needs, "findings": findings})


def wait_for_start(scheduler: Scheduler, traces: Traces) -> None:
    def is_taken() -> bool:
        return not os.path.exists(wanted_file())

    seconds = TO_START_BY_THE_MINUTE if scheduler.BY_THE_MINUTE else TO_START
    deadline = time.monotonic() + seconds
    if scheduler.BY_THE_MINUTE and sys.stderr.isatty():
        errors.warn(f"waiting {61 - time.localtime().tm_sec} s for {scheduler.NAME}, which starts things by the minute")
    while time.monotonic() < deadline:
        scheduler.kick()
        times.until(lambda: is_taken() or traces.of_start(), seconds if scheduler.BY_THE_MINUTE else BETWEEN_KICKS)
        if is_taken():
            return
        if said := traces.of_start():
            raise FleetError(f"{scheduler.NAME} cannot start a sweep: {said}", "put that right, and run fleet-install")
    fix = "if a sweep is at work, try again in a minute; else run fleet-install"
    raise FleetError(f"{scheduler.NAME} started nothing within {seconds} s", fix)


def wait_for_end(scheduler: Scheduler, traces: Traces) -> Probe:
    began = time.monotonic()
    times.until(lambda: not os.path.exists(taken_file()), TO_FINISH)
    if probe := machine.probe():
        return probe
    if time.monotonic() - began > TO_FINISH - 1:
        fix = "answer any dialog that asks for your consent, and try again"
        raise FleetError(f"{scheduler.NAME} started the probe, which hung", fix)
    said = traces.of_steps() or "it left no message"
    raise FleetError(f"{scheduler.NAME} started the probe, which failed: {said}", READ_ON)


def still_holds(probe: Probe, needs: Needs) -> bool:
    passed = all(finding["ok"] for finding in probe["findings"])
    return passed and probe["needs"] == needs and 0 <= time.time() - probe["at"] < FRESH_FOR


def ask(scheduler: Scheduler, needs: Needs) -> Probe:
    """Raises if there is no answer."""
    with locks.held("probe", LONGEST):
        last = machine.probe()
        if scheduler.BY_THE_MINUTE and last and still_holds(last, needs):
            return last
        machine.put_probe(None)
        withdraw()
        traces = Traces.from_now(scheduler)
        paths.replace(wanted_file(), json.dumps(needs).encode(), durable=False)
        try:
            wait_for_start(scheduler, traces)
            return wait_for_end(scheduler, traces)
        finally:
            scheduler.end_kick()  # first: if that fails, the request stays for a probe that will end it
            withdraw()
