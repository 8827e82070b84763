"""Keep the machine awake while unattended work runs, or is due within the night."""

from __future__ import annotations

import math
import time

from fleet import TYPE_CHECKING
from fleet.model.rules import pace
from fleet.model.rules import runs as rules
from fleet.sessions import scan
from fleet.store import database, jobs, machine, runs, tasks
from fleet.system import processes

if TYPE_CHECKING:
    from fleet.model.machine import Inhibitor
    from fleet.model.settings import Settings


def is_needed(settings: Settings, now: float) -> bool:
    if any(rules.due_tonight(job, now) for job in jobs.active()):
        return True
    if (agenda := tasks.agenda()) and (agenda["at_work"] or (agenda["at"] or math.inf) < now + rules.NIGHT):
        return True
    unattended = runs.every_unattended()
    return bool(unattended) and any(map(rules.at_work, scan.gather(settings, scan.NEVER, unattended).values()))


def swap(new: Inhibitor | None, only: Inhibitor | None = None) -> None:
    """Put one in place of the present one, which then ends. With `only`, no other is replaced."""
    from fleet.system import programs  # noqa: PLC0415 - 8 ms, for subprocess

    with database.Transaction():
        old = machine.inhibitor()
        if only and old != only:
            return
        machine.put_inhibitor(new)
    if old and processes.lives(old["process"]):
        programs.end_group(old["process"]["pid"])


def release() -> None:
    swap(None)


def keep(settings: Settings) -> None:
    """Hold off idle sleep until past the next sweep, or let go."""
    now, every, held = time.time(), 60 * pace.sweep_minutes(settings), machine.inhibitor()
    if not is_needed(settings, now):
        if held:
            swap(None, only=held)  # a newer one is for work that has begun since
        return
    if held and held["until"] > now + every + 30 and processes.lives(held["process"]):
        return
    from fleet.system import power, programs  # noqa: PLC0415 - 18 ms, for psutil and subprocess

    seconds = 3 * every + 60
    if power.on_mains():
        swap({"process": programs.detach(power.inhibitor(seconds)), "until": now + seconds})
    else:
        release()
