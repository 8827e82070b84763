"""How much of an account's windows is used, and the reserve that automatic work leaves alone."""

import time
import zlib
from datetime import datetime, timedelta

from fleet import TYPE_CHECKING, Json
from fleet.store import database as store
from fleet.system import times

if TYPE_CHECKING:
    from fleet.agents.claude.launch import Command

WINDOWS = {"five_hour": "five-hour window", "seven_day": "week"}
FIVE_HOURS = 5 * 3600


def next_morning(clock: str, after: float) -> float:
    hour, minute = map(int, clock.split(":"))
    today = datetime.fromtimestamp(after).replace(hour=hour, minute=minute, second=0, microsecond=0)
    return (today if today.timestamp() >= after else today + timedelta(1)).timestamp()


def reserve(reading: Json, settings: Json, now: float, since: float) -> tuple[str, float] | None:
    """Why automatic work that has been due `since` may not run now, and until when."""
    found = []
    for key, name in WINDOWS.items():
        if not (window := reading[key]) or window["resets_at"] <= now:
            continue
        used, reset = window["used"], window["resets_at"]
        kept, setting = settings["quota.reserve_weekly"], "quota.reserve_weekly"
        if key == "five_hour":
            # The night's work stays out of the morning's window to its end, not just until the person is up.
            morning = settings["quota.morning"] and next_morning(
                settings["quota.morning"], min(now, max(since, reset - FIVE_HOURS))
            )
            kept, setting = (
                settings["quota.reserve_morning"] if morning and morning < reset else 0,
                "quota.reserve_morning",
            )
        if kept and used >= 100 - kept:
            found.append((reset, f"the {name} is {used:g}% used, and {setting} keeps {kept}% in reserve"))
        elif used >= 100 and not settings["quota.extra_usage"]:
            found.append((reset, f"the {name} is 100% used, and more would be paid extra usage (quota.extra_usage)"))
    return (f"{max(found)[1]}, until {times.clock(max(found)[0], now)}", max(found)[0]) if found else None


def fresh(reading: Json, settings: Json, now: float) -> bool:
    resets = [reading[key]["resets_at"] for key in WINDOWS if reading[key]]
    return bool(0 <= now - reading["at"] < settings["quota.keep"] and all(now < reset for reset in resets))


def last(account: str, paid_by: list[str] | None = None) -> Json | None:
    """The newest reading for an account as these variables pay for it, or with None for any."""
    readings: Json = store.get(store.OURS, f"quota:{account}") or {}
    return (
        max(readings.values(), key=lambda one: one["at"], default=None)
        if paid_by is None
        else readings.get(",".join(paid_by))
    )


def read(account: str, payer: "Command", settings: Json, after: float = 0) -> Json:
    """A reading that is newer than `after`. Taking one is a model call, which can open a five-hour window."""
    from fleet.agents.claude import launch, oneshot
    from fleet.system import locks

    paid_by = launch.payers(payer.environment())
    with locks.held(f"quota-{zlib.crc32(account.encode()):08x}"):
        known = last(account, paid_by)
        if known and known["at"] > after and fresh(known, settings, time.time()):
            return known
        reading = oneshot.usage(payer) | {"at": time.time()}
        if reading["error"] and not any(reading[key] for key in WINDOWS):
            return reading
        with store.Transaction():
            others = store.get(store.OURS, f"quota:{account}") or {}
            store.put(store.OURS, f"quota:{account}", others | {",".join(paid_by): reading})
        return reading


def standing(session: Json, settings: Json, since: float) -> tuple[tuple[str, float] | None, Json | None]:
    """Before automatic work: the reserve that holds it back, or else the limit or outage that it would meet."""
    from fleet.agents.claude import launch
    from fleet.night import situation
    from fleet.system.errors import FleetError

    now, account, started = time.time(), session["account"], store.get(session["id"], "launch")
    # Use only grows within a window, so a reading that holds work back needs no call to renew it.
    known = last(account, started and started["payers"])
    if known and not known["error"] and (held := reserve(known, settings, now, since)):
        return held, None
    try:
        payer = launch.paying(account, started, settings)
    except FleetError:  # only a live session can go on from here, and the last reading is all there is
        return None, None
    failed = times.epoch(session["failure"]["at"]) + 1 if session["failure"] else 0
    reading = read(account, payer, settings, max(failed, known["at"] if known and known["error"] else 0))
    if not reading["error"]:
        return reserve(reading, settings, time.time(), since), None
    failure = situation.failure_from(reading["error"])
    has_reserve = known and any(known[key] for key in WINDOWS)
    return None, failure if failure["kind"] == "usage" or (failure["kind"] == "transient" and has_reserve) else None


def record(account: str, reading: Json) -> Json:
    windows = {
        key: reading[key] and reading[key] | {"resets_at": times.iso(reading[key]["resets_at"])} for key in WINDOWS
    }
    return {"account": account, **windows, "at": times.iso(reading["at"])}
