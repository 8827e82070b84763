"""The backlog as it is now, for the rules to be asked about."""

import time
from collections.abc import Mapping
from functools import cache

from fleet.backlog.home import checkout_of
from fleet.git import branches
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Pause
from fleet.store import tasks


def load(settings: Settings, own_pauses: Mapping[str, Pause] | None = None) -> rules.Backlog:
    """`own_pauses` hold for this process alone."""
    found = {task["task"]: task for task in tasks.unfinished()}
    found |= tasks.by_id({key for task in found.values() for key in task["after"]} - found.keys())
    waiting = {task["batch"] for task in found.values() if task["status"] == "queued"}
    pauses = {key: batch["pause"] for key in waiting if (batch := tasks.batch(key)) and batch["pause"]}
    holder = cache(branches.holder)
    checked_out = [
        key for key, task in found.items() if rules.lands_by_itself(task) and holder(checkout_of(task), task["onto"])
    ]
    return rules.Backlog(found, {**pauses, **(own_pauses or {})}, checked_out, settings, time.time())
