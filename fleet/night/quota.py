"""Read an account's quota before automatic work. A reading is a model call, which can open a five-hour window."""

import time
import zlib

from fleet.agents.claude import commands, oneshot, payers
from fleet.agents.claude.payers import NoLogin
from fleet.model.facts import Facts
from fleet.model.job import Obstacle
from fleet.model.launch import Launch
from fleet.model.quota import Quota
from fleet.model.rules import quota as rules
from fleet.model.settings import Settings
from fleet.store import accounts
from fleet.store.database import StoreError
from fleet.system import locks
from fleet.system.errors import FleetError


def read(account: str, launch: Launch | None, settings: Settings, after: float = 0) -> Quota:
    """A reading that is fresh and newer than `after`, paid for as the launch is."""
    command = commands.paying(launch, settings)
    assert launch, "or it would have no payer"
    payer = payers.identity(launch)
    with locks.held(f"quota-{zlib.crc32(account.encode()):08x}"):
        known = accounts.reading(account, payer)
        if known and known["at"] > after and rules.is_fresh(known, settings, time.time()):
            return known
        reading = oneshot.read_quota(command)
        if rules.windows(reading) or not reading["failure"]:
            accounts.put_reading(account, payer, reading)
        return reading


def last_reading(facts: Facts) -> Quota | None:
    launch = payers.of_session(facts)
    return accounts.reading(facts["session"]["account"], payers.identity(launch) if launch else None)


def read_for(facts: Facts, settings: Settings) -> Quota:
    return read(facts["session"]["account"], payers.of_session(facts), settings)


def from_new_reading(
    account: str, launch: Launch | None, last: Quota | None, settings: Settings, since: float, failed: float
) -> Obstacle | None:
    # A reading from before a failure, or one that met a failure itself, does not show that it is over.
    after = max(failed, last["at"] if last and last["failure"] else 0)
    try:
        reading = read(account, launch, settings, after)
    except StoreError:
        raise
    except FleetError as error:
        why: Obstacle = {"kind": "login" if isinstance(error, NoLogin) else "reading", "reason": str(error)}
        return rules.without_reading(why, last, settings, time.time(), since)
    return rules.obstacle(reading, last, settings, time.time(), since)


def obstacle_for(
    account: str, launch: Launch | None, settings: Settings, since: float, failed: float = 0
) -> Obstacle | None:
    """What the quota says against work that has been due since then. It is also the cheapest trial of a limit."""
    last = accounts.reading(account, payers.identity(launch) if launch else None)
    found = rules.still_reserved(last, settings, time.time(), since)
    found = found or from_new_reading(account, launch, last, settings, since, failed)
    unread = found is not None and found["kind"] in ("login", "reading")
    return None if unread and launch and payers.is_metered(launch) else found


def obstacle(facts: Facts, settings: Settings, since: float) -> Obstacle | None:
    failed = facts["failure"]["at"] if facts["failure"] else 0
    return obstacle_for(facts["session"]["account"], payers.of_session(facts), settings, since, failed)
