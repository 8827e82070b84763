"""Times of day: "9pm", "21:00", "noon", or "9" in the evening."""

import re
from typing import Literal, NamedTuple

from fleet.system import times

HOUR = 3600
CLOCK = (
    r"(?:12 ?)?(?P<name>noon|midday|midnight)"
    r"|(?P<hour>\d\d?)(?:(?P<mark>[:.])(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r"(?: ?(?P<oclock>o['’]?clock))?(?: ?(?P<half>[ap])\.?m\b\.?)?"
)
Part = Literal["morning", "afternoon", "evening", "night"]
# From and before which hour of its day each lasts. A night goes on into the next day.
PARTS: dict[Part, tuple[int, int]] = {"morning": (0, 12), "afternoon": (12, 19), "evening": (16, 25), "night": (17, 31)}


class Clock(NamedTuple):
    seconds: int  # into its day, on the 24-hour clock
    may_be_pm: bool = False  # as "9" or "9:30" may, and neither "09:30" nor "9am"
    is_bare: bool = False  # a number, with no colon or word that makes it a time
    is_midnight: bool = False  # by that word, which is either end of a day


def read(found: re.Match[str]) -> Clock:
    """Of a match of CLOCK."""
    if found["name"]:
        return Clock(0, is_midnight=True) if found["name"].lower() == "midnight" else Clock(12 * HOUR)
    hour, minute, second = (int(found[name] or 0) for name in ("hour", "minute", "second"))
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        raise ValueError(f"no day has the time {found[0]!r}")
    past_the_hour = minute * 60 + second
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("am and pm need an hour from 1 to 12")
        hour = hour % 12 + (12 if found["half"].lower() == "p" else 0)
        return Clock(hour * HOUR + past_the_hour)
    may_be_pm = hour <= 12 and not found["hour"].startswith("0")
    return Clock(hour * HOUR + past_the_hour, may_be_pm, is_bare=found["mark"] != ":")


def within(clock: Clock, part: Part) -> int:
    """Its seconds into the day that has this part. Those of the small hours of a night are more than a day's."""
    start, end = PARTS[part]
    step = 12 * HOUR if clock.may_be_pm else times.DAY
    fitting = [one for one in range(clock.seconds % step, end * HOUR, step) if one >= start * HOUR]
    if not fitting:
        raise ValueError(f"the hour is not in the {part}")
    if len(fitting) > 1:
        raise ValueError(f"the hour is ambiguous, as a {part} has it twice; add am or pm")
    return fitting[0]


def time_of_day(text: str) -> str:
    """As "08:30", of a text that holds nothing else."""
    found = re.fullmatch(CLOCK, times.plain(text), re.I | re.A)
    clock = read(found) if found else None
    if not clock or clock.is_bare or clock.seconds % 60:
        raise ValueError(f'{text!r} is not a local time such as "08:30" or "9am"')
    hour, minute = divmod(clock.seconds % times.DAY // 60, 60)
    return f"{hour:02}:{minute:02}"
