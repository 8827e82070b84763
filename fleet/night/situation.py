"""Gather what the rules for jobs need to know."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.git import checkouts
from fleet.model.rules import goals, presence, resumes
from fleet.store import accounts, intents, jobs, machine
from fleet.system import processes

if TYPE_CHECKING:
    from fleet.model.facts import Facts, Situation
    from fleet.model.job import Job
    from fleet.model.machine import Sweep
    from fleet.model.settings import Settings


def clocks() -> Sweep:
    return {"at": time.time(), "awake": time.monotonic(), "boot": processes.boot_time()}


def gather(facts: Facts, late_because: str, sweep: bool) -> Situation:
    """All but what costs something: the receipt, the launch and the quota."""
    session = facts["session"]
    return {
        "facts": facts,
        "person": presence.last_sign(facts, intents.of(session["id"])),
        "branch": checkouts.branch(session["cwd"]) if session["cwd"] else None,
        "receipt": None,
        "pace": accounts.pace(session["account"]),
        "running": jobs.running(),
        "late_because": late_because,
        "sweep": sweep,
        "checked": False,
        "obstacle": None,
    }


def wanted_job(facts: Facts, settings: Settings) -> Job | None:
    """The resume or the cycle that the session calls for and does not have."""
    resume = None
    if facts["failure"] or facts["unfinished"]:
        prompted = presence.prompted_at(facts, intents.of(facts["session"]["id"]))
        resume = resumes.wanted(facts, prompted, machine.installed_at(), settings)
    return resume or goals.wanted_cycle(facts, settings)
