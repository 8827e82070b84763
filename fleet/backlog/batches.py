"""What tasks that were queued together share: their launch, and so their environment, permissions and quota."""

import hashlib
import re
import time

from fleet.agents.claude import commands, payers, permissions, variables
from fleet.agents.claude.payers import NoLogin
from fleet.backlog.home import checkout_of
from fleet.goals import bind, shell
from fleet.goals.furnishing import Furnishing
from fleet.model.launch import Launch
from fleet.model.rules import changes
from fleet.model.rules import quota as quota_rules
from fleet.model.settings import Settings
from fleet.model.task import Batch, Pause, Task
from fleet.night import quota
from fleet.store import accounts, database, tasks
from fleet.system.errors import FleetError

AGAIN = 120  # seconds after which a quota that could not be read gets another try


def key_for(launch: Launch) -> str:
    same = {**launch, "at": 0, "terminal": {}, "variables": sorted(launch["variables"].items())}
    return hashlib.sha256(ascii([same, permissions.default_modes(launch)]).encode()).hexdigest()[:16]


def get(key: str) -> Batch:
    batch = tasks.batch(key)
    if not batch:
        raise FleetError("the launch that it was queued with is lost")
    return batch


def environment(launch: Launch) -> bind.Environment:
    """For its set-up, checks and commits."""
    secrets = [name for name in launch["secrets"] if not re.fullmatch(variables.PAYING, name)]
    return bind.Environment(variables.unpaid(launch["variables"]) | {"TERM": "xterm"}, secrets)


def environment_of(task: Task) -> dict[str, str]:
    return environment(get(task["batch"])["launch"]).variables


def furnishing_of(task: Task, worktree: str) -> Furnishing:
    return Furnishing(checkout_of(task), worktree, environment_of(task), task["setup"], task["terms"].get("checks", []))


def allowing(launch: Launch, checks: list[str], setup: str | None) -> Launch:
    exactly = [command for line in [*checks, setup or ""] for command in shell.simple_commands(line)]
    return permissions.allowing(launch, exactly, with_arguments=filter(None, map(shell.main_command, checks)))


def put_pause(key: str, pause: Pause | None) -> None:
    with database.Transaction():
        tasks.put_batch(key, {**get(key), "pause": pause})


def missing_login(batch: Batch, settings: Settings) -> Pause | None:
    """In this process."""
    try:
        commands.paying(batch["launch"], settings)
    except NoLogin as error:
        return {"on": "login", "reason": str(error), "until": None}
    except FleetError:  # which its start will meet, and fail with
        return None
    return None


def is_in_doubt(batch: Batch, settings: Settings) -> bool:
    """Whether the quota has stood in the way lately."""
    launch, now = batch["launch"], time.time()
    last = accounts.reading(launch["account"], payers.identity(launch))
    return bool(batch["pause"] or (last and (last["failure"] or quota_rules.reserve(last, settings, now, now))))


def quota_pause(task: Task, settings: Settings) -> Pause | None:
    found = quota.obstacle_for(task["account"], get(task["batch"])["launch"], settings, task["due"])
    if not found:
        return None
    if failure := found.get("failure"):
        until = changes.due_after(failure, settings, again=True)
        return {"on": "limit", "reason": f"the account is at its limit: {failure['message']}", "until": until}
    if found["kind"] == "reserve":
        return {"on": "reserve", "reason": found["reason"], "until": found.get("until")}
    return {"on": "reading", "reason": f"its quota cannot be read: {found['reason']}", "until": time.time() + AGAIN}


def is_worth_a_try(batch: Batch, since: float, settings: Settings) -> bool:
    """Of one that is paused, before its time: a window can reset early, and a reserve be lowered."""
    launch, pause = batch["launch"], batch["pause"]
    last = accounts.reading(launch["account"], payers.identity(launch))
    if not pause or pause["on"] != "reserve":
        return pause is not None and pause["on"] == "reading"
    return not quota_rules.still_reserved(last, settings, time.time(), since)
