"""Turn a time as people write it ("tomorrow at 9", "Oct 31, 9am (Europe/Berlin)", "in an hour") into a moment."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal

from fleet.system import clocks, phrases, times
from fleet.system.phrases import Phrase, Weekday

SLACK = 60  # seconds: a time names its whole minute
JUST_PAST = timedelta(31)  # a date without a year that is so recent is not next year's
FAR = 730 * times.DAY  # from which on "Jan 5 2100" is likelier to mean 21:00
YEARS = range(1971, 4999)
AHEAD = r"(?i)^(?:in |(?:now ?)?\+ ?)| from now$"  # around a duration
Direction = Literal["ahead", "back"]


def seconds_into_day(phrase: Phrase) -> int:
    """Of the day that it names. A day without a time is its start."""
    clock, words = phrase.clock, phrase.said.get("time of day", "")
    if not clock:
        has_offset = phrase.said.get("time zone", "").startswith(("+", "-"))  # which could be meant as an hour
        if phrase.part or has_offset or not phrase.names_day():
            raise ValueError("the hour is missing")
        return 0
    if phrase.part:
        return clocks.within(clock, phrase.part)
    if clock.is_midnight and phrase.names_day():
        if phrase.ahead != 0:
            raise ValueError("midnight is ambiguous with a day; write 00:00 for its start, or 24:00 for its end")
        return times.DAY
    may_be_day = phrase.ahead is None or phrase.date or phrase.weekday
    if re.fullmatch(r"\d+\.\d+", words) or (words.isdecimal() and may_be_day):
        raise ValueError(f"{words!r} is ambiguous; write an hour as 9am or 09:00, and a duration with its unit")
    if clock.is_bare and clock.may_be_pm and not phrase.names_day():
        raise ValueError(f"{words!r} is ambiguous; add am or pm")
    return clock.seconds


def day_of_date(phrase: Phrase, today: date, direction: Direction) -> date:
    assert phrase.date
    if phrase.year is not None and phrase.year not in YEARS:
        raise ValueError(f"the year {phrase.year} is out of range")
    years = [phrase.year] if phrase.year else range(today.year - 1, today.year + 2)
    days = [day for year in years if (day := phrases.valid_date(year, *phrase.date))]
    if not days:
        raise ValueError(f"there is no such date as {phrase.said['date']!r}")
    if direction == "back":
        return max((day for day in days if day <= today), default=days[0])
    return min((day for day in days if day >= today - JUST_PAST), default=days[-1])


def days_of_weekday(weekday: Weekday, today: date) -> list[date]:
    coming = today + timedelta((weekday.number - today.weekday()) % 7)
    later = coming + timedelta(7)
    if not weekday.which:
        return [coming - timedelta(7), coming, later]
    if weekday.which == "this":
        return [coming]
    if coming == today:
        return [later]
    if weekday.number > today.weekday() or coming == today + timedelta(1):
        raise ValueError(f"next {coming:%A} is ambiguous; write {coming} or {later}")
    return [coming]


def days_for(phrase: Phrase, now: datetime, seconds: int, direction: Direction) -> list[date]:
    """Those that fit all that it says of its day."""
    today = now.date()
    named: list[date] = []
    if phrase.ahead is not None:
        is_tonight = phrase.ahead == 0 and phrase.part == "night" and seconds >= times.DAY
        has_begun = is_tonight and now.hour + 24 < clocks.PARTS["night"][1]  # so it is yesterday's night
        named.append(today + timedelta(-1 if has_begun else phrase.ahead))
    if phrase.date:
        named.append(day_of_date(phrase, today, direction))
    if not named:
        near = [today + timedelta(ahead) for ahead in range(-2, 2)]
        return days_of_weekday(phrase.weekday, today) if phrase.weekday else near
    day = named[0]
    if named[-1] != day:
        raise ValueError(f"{phrase.said['day']!r} is {day}, and not {phrase.said['date']!r}")
    if phrase.weekday and phrase.weekday.number != day.weekday():
        raise ValueError(f"{day} is a {day:%A}, and not {phrase.said['weekday']!r}")
    return [day]


def moments_at(wall: datetime, zone: tzinfo | None) -> list[float]:
    """When the zone's clocks show that: twice in an hour that they repeat, and never in one that they skip."""
    tried = {wall.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1)}
    return sorted(one for one in tried if datetime.fromtimestamp(one, zone).replace(tzinfo=None) == wall)


def nearest(phrase: Phrase, now: float, direction: Direction) -> tuple[datetime, list[float]]:
    """The wall time that it names and its moments, less any on the wrong side of now while there is another."""
    seconds, zone = seconds_into_day(phrase), phrase.zone
    days = days_for(phrase, datetime.fromtimestamp(now, zone), seconds, direction)
    walls = [datetime.combine(day, time()) + timedelta(seconds=seconds) for day in days]

    def fits(moment: float) -> bool:
        return moment > now - SLACK if direction == "ahead" else moment <= now

    for wall in sorted(walls, reverse=direction == "back"):
        moments = moments_at(wall, zone)
        if any(map(fits, moments or [past_gap(wall, zone)])):
            return wall, list(filter(fits, moments))
    return wall, moments


def past_gap(wall: datetime, zone: tzinfo | None) -> float:
    """Of a time that the clocks skip: when it would have been, had they not."""
    return (wall - timedelta(1)).replace(tzinfo=zone).timestamp() + times.DAY


def only_moment(text: str, now: float, direction: Direction) -> float:
    phrase = phrases.read(text)
    wall, moments = nearest(phrase, now, direction)
    if not phrase.clock and phrase.said.get("year", "").isdecimal() and wall.timestamp() > now + FAR:
        raise ValueError(f"{wall.year} can be a year or a time; write the time with a colon, or {wall:%Y-%m-%d}")
    if not phrase.clock:  # the day's start, whatever the clocks do at midnight
        return moments[0] if moments else past_gap(wall, phrase.zone)
    if not moments:
        raise ValueError(f"the clocks skip {wall:%H:%M} on {wall:%Y-%m-%d}, as daylight saving time begins")
    if len(moments) > 1:
        aware = (datetime.fromtimestamp(one).astimezone(phrase.zone) for one in moments)
        either = " or ".join(one.isoformat(timespec="minutes") for one in aware)
        raise ValueError(f"{wall:%H:%M} is ambiguous, as the clocks go back and show it twice; write {either}")
    return moments[0]


def moment_of(text: str, duration: str, now: float, direction: Direction) -> float:
    """The moment that a text names, in that direction from now. `duration` is the part of the text that may be one."""
    try:
        seconds = times.duration(duration)
    except times.Unclear:
        raise
    except ValueError as error:
        no_duration = error
    else:
        return now + seconds if direction == "ahead" else now - seconds
    try:
        return only_moment(text, now, direction)
    except (ValueError, OverflowError) as error:
        is_no_hour = duration.isdecimal() and float(duration) > 24
        if is_no_hour or re.match(r"(?i)[\d.]+ ?[wdhms](?![a-z])", duration):
            raise no_duration from None
        raise ValueError(f"in {text!r}, {error}") from None


def moment(text: str, now: float) -> float | Literal["reset"]:
    """What `--at` names."""
    words = times.plain(text)
    if words.lower() == "now":
        return now
    if words.lower() == "reset":
        return "reset"
    when = moment_of(text, re.sub(AHEAD, "", words), now, "ahead")
    if when <= now - SLACK:
        raise ValueError(f"{text!r} is in the past: that was {times.span(now - when)} ago")
    return when


def since(text: str, now: float) -> float:
    """What `--since` names, in seconds before now."""
    when = moment_of(text, re.sub(r"(?i) ago$", "", times.plain(text)), now, "back")
    if when > now:
        raise ValueError(f"{text!r} is in the future")
    return now - when


def announced(sentence: str, now: float) -> float:
    """The time with which a program's sentence begins. Nobody can be asked, so of two moments it is the first."""
    phrase = phrases.in_prose(sentence)
    if phrase.clock and phrase.ahead != 0:
        phrase.clock = phrase.clock._replace(is_midnight=False)
    wall, moments = nearest(phrase, now, "ahead")
    return moments[0] if moments else past_gap(wall, phrase.zone)
