"""Turn a time as people write it ("3am", "Mon 12:00am", "Oct 31, 9am (Europe/Berlin)") into a moment."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal

from dateutil import tz

from fleet.system import times

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MONTH = rf"\b({'|'.join(MONTHS)})[a-z]*\.?"
DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)"
YEAR = r"(?:,? (\d{4})\b)?"
FILLERS = r"[\d:.,()/+-]+|[ap]\.?m\.?|at|on|noon|midnight|today|tomorrow|st|nd|rd|th|\w+(/\w+)+"
# Only abbreviations with one usual meaning: IST and CST have several.
HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}
REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}


def zone_in(text: str) -> tzinfo:
    """The zone that a text names, else the local one. One that cannot be placed is an error, not a guess."""
    after_time = r"(?:\d|[ap]\.?m\.?|[AP]M) ?"
    if named := re.search(r"(?:\(|\d |[mM] )([A-Z][A-Za-z]{1,30}(?:/[A-Za-z][\w+-]{0,30}){1,2})", text):
        zone = tz.gettz(named[1])
    elif offset := re.search(r"(?:UTC|GMT|:\d\d(?:\.\d+)? ?)([+-])(\d{1,2}):?(\d\d)?\b", text):
        seconds = int(offset[2]) * 3600 + int(offset[3] or 0) * 60
        zone = tz.tzoffset(None, -seconds if offset[1] == "-" else seconds)
    elif short := re.search(after_time + r"(?:\(([A-Z][A-Za-z]{1,30})\)|(Z|UTC|utc|[A-Z]{1,4}T)\b)", text):
        name = short[1] or short[2].upper()
        if name in HOURS:
            zone = tz.tzoffset(name, HOURS[name] * 3600)
        else:
            zone = None if name.isupper() and name not in REGIONS else tz.gettz(REGIONS.get(name, name))
    else:
        zone = tz.tzlocal()
    if zone is None:
        raise ValueError("its time zone is unknown")
    return zone


def time_in(text: str) -> time | None:
    if found := re.search(r"(?<![\d:])(\d{1,2})(?:[:.](\d\d))?(?::(\d\d))? ?([ap])\.?m\b", text):
        if not 1 <= int(found[1]) <= 12:
            raise ValueError("the hour is out of range")
        hour = int(found[1]) % 12 + (12 if found[4] == "p" else 0)
        return time(hour, int(found[2] or 0), int(found[3] or 0))
    if found := re.search(r"(?<![\d:+-])(\d{1,2}):(\d\d)(?::(\d\d))?", text):
        return time(int(found[1]), int(found[2]), int(found[3] or 0))
    if re.search(r"\bnoon\b", text):
        return time(12)
    return time(0) if "midnight" in text else None


def date_in(text: str, today: date) -> date | None:
    if found := re.search(r"\b(\d{4})[-/](\d\d)[-/](\d\d)", text):
        return date(*map(int, found.groups()))
    if re.search(r"\b\d{1,2}/\d{1,2}\b", text):
        raise ValueError("a date such as 01/02 is ambiguous; write 2026-02-01")
    if found := re.search(f"{MONTH} {DAY}{YEAR}", text):
        month, day, year = found.groups()
    elif found := re.search(rf"(?<![\d:]){DAY} {MONTH}{YEAR}", text):
        day, month, year = found.groups()
    else:
        return today + timedelta(1) if "tomorrow" in text else None
    numbers = MONTHS.index(month) + 1, int(day)
    if year:
        return date(int(year), *numbers)
    yesterday = today - timedelta(1)
    is_past = numbers < (yesterday.month, yesterday.day)
    return date(yesterday.year + 1 if is_past else yesterday.year, *numbers)


def next_time(text: str, now: float, slack: float = 0) -> float:
    """The first moment from `now` on that fits the text. ValueError if it names none."""
    zone, words = zone_in(text), text.lower()
    today = datetime.fromtimestamp(now, zone).date()
    day, clock = date_in(words, today), time_in(words)
    weekday = re.search(rf"\b({'|'.join(WEEKDAYS)})(?:s|r|rs|day|sday|nesday|rsday|urday)?\b", words)
    if not (day or clock or weekday):
        raise ValueError("it names no time")
    if day and not 1971 <= day.year < 4999:
        raise ValueError("the year is out of range")
    days = [day] if day else [today + timedelta(ahead) for ahead in range(-1, 9)]
    if weekday and not day:
        days = [one for one in days if one.weekday() == WEEKDAYS.index(weekday[1])]
    # The hour that a change of the clocks repeats gives two moments, and the one that it skips moves on.
    moments = sorted(
        tz.resolve_imaginary(datetime.combine(one, clock or time(0), zone).replace(fold=fold)).timestamp()
        for one in days
        for fold in (0, 1)
    )
    return next((one for one in moments if one > now - slack), moments[-1])


def strict_time(text: str, now: float) -> float:
    """As `next_time`, for a text that holds nothing else."""
    if re.match(r"\d{4}-\d\d-\d\d", text) and not re.search("[a-y]{2}", text.lower()):
        return datetime.fromisoformat(text).timestamp()
    known = "|".join([*(f"{name}[a-z]*" for name in MONTHS + WEEKDAYS), *HOURS, *REGIONS, FILLERS])
    if stray := re.sub(f"(?i)(?<![a-z])(?:{known})(?![a-z])|[\\d\\W]", "", text):
        raise ValueError(f"{stray!r} means nothing in a time")
    return next_time(text, now)


def moment(text: str, now: float) -> float | Literal["reset"]:
    """What `--at` names."""
    words = text.strip()
    if words.lower() == "now":
        return now
    if words.lower() == "reset":
        return "reset"
    with suppress(ValueError):
        return now + times.duration(re.sub(r"(?i)^(in |\+)", "", words))
    try:
        when = strict_time(words, now)
    except (ValueError, OverflowError) as error:
        forms = "now, reset, a time such as 3am, a duration or an ISO time"
        raise ValueError(f"{text!r} is not {forms}: {error}") from None
    if when < now - 60:
        raise ValueError(f"{text!r} is in the past")
    return when
