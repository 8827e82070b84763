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
UNIT_NAMES = {
    604800: "w wk wks week weeks",
    86400: "d day days",
    3600: "h hr hrs hour hours",
    60: "m min mins minute minutes",
    1: "s sec secs second seconds",
    0.001: "ms",
}
NO_UNITS = ("mo", "month", "months", "y", "yr", "yrs", "year", "years")
NUMBERS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
NUMBERS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
TERM = r"([0-9]+(?:\.[0-9]+)?|\.[0-9]+) ?([A-Za-z]+)"
BETWEEN = r"(?:, | )?(?i:and )?"
A_DURATION = 'a duration such as "90s", "20m" or "24h"'
LONGEST = 36500 * DAY
WITHOUT_YEAR = 300 * DAY  # how far away a date may be, and be clear without its year


class Unclear(ValueError):
    """A text that is meant as a duration, and names none for certain."""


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


def plain(text: str) -> str:
    """With the digits of any script, any space and the minus sign as ASCII has them."""
    if not text.isascii():
        text = "".join(str(int(char)) if char.isdecimal() else char for char in text).replace("\u2212", "-")
    return " ".join(text.split())


def in_figures(text: str) -> str:
    """A duration's numbers: "an hour and a half" is "1.5 hour"."""
    text = re.sub(r"(?i)\bhalf an? ", "0.5 ", text)
    text = re.sub(r"\b[A-Za-z]+(?= )", lambda word: str(NUMBERS.get(word[0].lower(), word[0])), text)
    return re.sub(r"(?i)(?<![\d.])(\d+)( [a-z]+)? and 1 half\b", r"\1.5\2", text)


def unit_of(word: str, before: list[float]) -> float:
    """In seconds. `before` are the units that stand before it."""
    if word == "M" and before[-1:] != [UNITS["h"]]:
        raise Unclear("is ambiguous, as M can be minutes or months; write m for minutes, and 30d for a month")
    if word.lower() in NO_UNITS:
        raise Unclear("is ambiguous, as months and years differ in length; write days, such as 30d")
    unit = next((seconds for seconds, names in UNIT_NAMES.items() if word.lower() in names.split()), None)
    if unit is None:
        raise ValueError(f"is not {A_DURATION}: {word!r} is no unit")
    if unit in before:
        raise Unclear(f"has the unit {word!r} twice")
    return unit


def seconds_in(words: str) -> float:
    seconds, units, position = 0.0, list[float](), 0
    while position < len(words) or not units:
        term = re.compile(BETWEEN + TERM if units else TERM).match(words, position)
        if not term:
            rest = words[position:].strip()
            cause = f"{rest} has no unit" if rest.isdecimal() else f"{rest!r} is not a number and a unit"
            raise ValueError(f"is not {A_DURATION}: {cause}")
        units.append(unit_of(term[2], units))
        seconds += float(term[1]) * units[-1]
        position = term.end()
    if seconds > LONGEST:
        raise Unclear("is longer than a hundred years")
    return seconds


def duration(text: str) -> float:
    """Seconds in "90s", "1h 30m" or "half an hour"."""
    words = plain(text)
    if words == "0":
        return 0.0
    try:
        return seconds_in(in_figures(words) if " " in words else words)
    except ValueError as error:
        raise type(error)(f"{text!r} {error}") from None


def span(seconds: float) -> str:
    """A length of time in its largest whole unit."""
    for unit in "dhm":
        if seconds >= UNITS[unit]:
            return f"{int(seconds // UNITS[unit])}{unit}"
    return f"{max(0, int(seconds))}s"


def countdown(seconds: float) -> str:
    """As `span`, with the next unit too where it matters."""
    rest = seconds % (DAY if seconds >= DAY else UNITS["h"])
    if seconds >= UNITS["h"] and rest >= UNITS["m"]:
        return f"{span(seconds)} {span(rest)}"
    return span(seconds)


def is_repeated(when: float) -> bool:
    """Whether the local clocks show that time twice, as they go back."""
    back = time.localtime(when - DAY).tm_gmtoff - time.localtime(when + DAY).tm_gmtoff
    return back > 0 and time.localtime(when - back).tm_gmtoff != time.localtime(when + back).tm_gmtoff


def clock(when: float, now: float) -> str:
    """A local time, with as much of the date as it needs to be clear."""
    if time.localtime(when)[:3] == time.localtime(now)[:3]:
        form = "%H:%M"
    elif abs(when - now) < 6 * DAY:
        form = "%a %H:%M"
    else:
        form = "%b %d %H:%M" if abs(when - now) < WITHOUT_YEAR else "%Y-%m-%d %H:%M"
    if is_repeated(when):
        form += "%z"
    return time.strftime(form, time.localtime(when))


def until(condition: Callable[[], T], seconds: float, every: float = 0.03) -> T:
    """Ask until the answer is true or the time is up, and return the last answer."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()) and time.monotonic() < deadline:
        time.sleep(every)
    return answer
