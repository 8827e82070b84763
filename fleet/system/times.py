"""Times and durations, as records hold them and as people write them."""

from __future__ import annotations

import re
import time
from datetime import UTC, datetime

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

DAY = 86400
UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
AMOUNT = r"(\d+(?:\.\d+)?) *(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)"


def iso(when: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when))


def iso_or_none(when: float | None) -> str | None:
    """0 is never, too."""
    return iso(when) if when else None


def epoch(text: str) -> float:
    moment = datetime.fromisoformat(text)
    if not 1970 <= moment.year < 5000:
        raise ValueError(f"{text!r} is out of range")
    return max(0, (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


def duration(text: str) -> float:
    """Seconds in "90s", "20m" or "1h 30m"."""
    words = text.strip().lower()
    if words != "0" and not re.fullmatch(f"(?:{AMOUNT} *)+", words):
        raise ValueError(f'{text!r} is not a duration such as "90s", "20m" or "24h"')
    seconds = sum(float(count) * UNITS[unit[0]] for count, unit in re.findall(AMOUNT, words))
    if seconds > 36500 * UNITS["d"]:
        raise ValueError(f"{text!r} is longer than a hundred years")
    return float(seconds)


def span(seconds: float) -> str:
    """A length of time in its largest whole unit."""
    unit = next((unit for unit in "dhm" if seconds >= UNITS[unit]), "s")
    return f"{max(0, int(seconds // UNITS[unit]))}{unit}"


def countdown(seconds: float) -> str:
    """As `span`, with the next unit too where it matters."""
    rest = seconds % (DAY if seconds >= DAY else UNITS["h"])
    if seconds >= UNITS["h"] and rest >= UNITS["m"]:
        return f"{span(seconds)} {span(rest)}"
    return span(seconds)


def clock(when: float, now: float) -> str:
    """A local time, with as much of the date as it needs to be clear."""
    if time.localtime(when)[:3] == time.localtime(now)[:3]:
        form = "%H:%M"
    else:
        form = "%a %H:%M" if abs(when - now) < 6 * UNITS["d"] else "%b %d %H:%M"
    return time.strftime(form, time.localtime(when))


def until(condition: Callable[[], T], seconds: float, every: float = 0.03) -> T:
    """Ask until the answer is true or the time is up, and return the last answer."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()) and time.monotonic() < deadline:
        time.sleep(every)
    return answer
