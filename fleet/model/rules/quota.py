"""The reserve that automatic work leaves alone."""

from __future__ import annotations

from datetime import datetime, timedelta

from fleet import TYPE_CHECKING
from fleet.system import times

if TYPE_CHECKING:
    from fleet.model.job import Obstacle
    from fleet.model.quota import Quota, QuotaRecord, Reserve, Window, WindowRecord
    from fleet.model.settings import Settings

FIVE_HOURS = 5 * 3600
RESERVE_KEPT = 10  # times `quota.keep`


def windows(reading: Quota) -> list[Window]:
    return [window for window in (reading["five_hour"], reading["seven_day"]) if window]


def is_fresh(reading: Quota, settings: Settings, now: float) -> bool:
    unreset = all(now < window["resets_at"] for window in windows(reading))
    return unreset and 0 <= now - reading["at"] < settings["quota.keep"]


def used_up(reading: Quota, now: float) -> list[Window]:
    return [window for window in windows(reading) if window["used"] >= 100 and window["resets_at"] > now]


def next_morning(clock: str, after: float) -> float:
    hour, minute = map(int, clock.split(":"))
    morning = datetime.fromtimestamp(after).replace(hour=hour, minute=minute, second=0, microsecond=0)
    if morning.timestamp() < after:
        morning += timedelta(days=1)
    return morning.timestamp()


def kept_for_morning(window: Window, settings: Settings, now: float, since: float) -> int:
    """The night's work stays out of the morning's window to its end, not just until the person is up."""
    if not settings["quota.morning"]:
        return 0
    opened = window["resets_at"] - FIVE_HOURS
    morning = next_morning(settings["quota.morning"], min(now, max(since, opened)))
    return settings["quota.reserve_morning"] if morning < window["resets_at"] else 0


def inside(window: Window, name: str, kept: int, setting: str, settings: Settings, now: float) -> Reserve | None:
    used, reset = window["used"], window["resets_at"]
    if reset <= now:
        return None
    if kept and used >= 100 - kept:
        why = f"the {name} is {used:g}% used, and {setting} keeps {kept}% in reserve"
    elif used >= 100 and not settings["quota.extra_usage"]:
        why = f"the {name} is 100% used, and more would be paid extra usage (quota.extra_usage)"
    else:
        return None
    return {"reason": f"{why}, until {times.clock(reset, now)}", "until": reset}


def reserve(reading: Quota, settings: Settings, now: float, since: float) -> Reserve | None:
    """Why automatic work that has been due `since` may not run now. Of two reasons, the longer."""
    found = []
    if window := reading["five_hour"]:
        kept = kept_for_morning(window, settings, now, since)
        found.append(inside(window, "five-hour window", kept, "quota.reserve_morning", settings, now))
    if window := reading["seven_day"]:
        found.append(inside(window, "week", settings["quota.reserve_weekly"], "quota.reserve_weekly", settings, now))
    return max((one for one in found if one), key=lambda one: one["until"], default=None)


def reserve_obstacle(reading: Quota | None, settings: Settings, now: float, since: float) -> Obstacle | None:
    if reading and (found := reserve(reading, settings, now, since)):
        return {"kind": "reserve", "reason": found["reason"], "until": found["until"]}
    return None


def still_reserved(last: Quota | None, settings: Settings, now: float, since: float) -> Obstacle | None:
    """Use only grows within a window, so a reading that holds work back is renewed rarely, in case of an early reset.

    At 100% it is not renewed at all, as that call would be paid extra usage.
    """
    if not last or last["failure"]:
        return None
    trusted = used_up(last, now) or now - last["at"] < RESERVE_KEPT * settings["quota.keep"]
    return reserve_obstacle(last, settings, now, since) if trusted else None


def obstacle(reading: Quota, last: Quota | None, settings: Settings, now: float, since: float) -> Obstacle | None:
    """What a new reading means for automatic work. `last` is the one before it."""
    failure = reading["failure"]
    if not failure:
        return reserve_obstacle(reading, settings, now, since)
    if failure["kind"] == "usage":
        return {"kind": "failure", "reason": failure["message"], "failure": failure}
    return without_reading({"kind": "reading", "reason": failure["message"]}, last, settings, now, since)


def without_reading(why: Obstacle, last: Quota | None, settings: Settings, now: float, since: float) -> Obstacle | None:
    """Unknown means stop, unless the last reading is still good or showed that the account has no windows."""
    if not last or last["failure"]:
        return why
    if held := reserve_obstacle(last, settings, now, since):  # use only grows within a window
        return held
    return None if not windows(last) or is_fresh(last, settings, now) else why


def next_reset(reading: Quota, now: float) -> float | None:
    """When the account has a new window to work in."""
    if spent := used_up(reading, now):
        return max(window["resets_at"] for window in spent)
    window = reading["five_hour"]
    return window["resets_at"] if window and window["resets_at"] > now else None


def window_record(window: Window | None) -> WindowRecord | None:
    return {"used": window["used"], "resets_at": times.iso(window["resets_at"])} if window else None


def record(account: str, reading: Quota) -> QuotaRecord:
    return {
        "account": account,
        "five_hour": window_record(reading["five_hour"]),
        "seven_day": window_record(reading["seven_day"]),
        "at": times.iso(reading["at"]),
    }
