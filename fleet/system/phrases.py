"""Take a time as people write it apart, into its day, its time of day and its zone.

dateutil's parser is not used for this. It takes "at 9" for the ninth of the month, guesses the order of 05.01.2027,
lets the second of two times win, and drops a weekday that contradicts the date.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date, tzinfo
from typing import NamedTuple

from dateutil.parser import isoparse, parserinfo

from fleet.system import clocks, times, zones
from fleet.system.clocks import Clock, Part

NAMES = parserinfo()
MONTH = "(?P<month>{})\\.?".format("|".join(name for names in NAMES.MONTHS for name in names))
WEEKDAY = "(?P<name>{}|tues|weds|thurs?)".format("|".join(name for names in NAMES.WEEKDAYS for name in names))
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)"
ON = r"(?:(?:on|at) )?(?:the )?"
ISO = (
    r"\d{4}-?\d\d-?\d\d(?:T| (?=\d{4}|\d\d(?:$|Z|[+-])|\d\d:\d\d:\d\d[.,]\d))"
    r"\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?(?! ?[ap]\.?m\b)"
)
BEFORE_OFFSET = r"(?:\d[Tt][\d:]+|:\d\d:\d\d)(?:[.,]\d+)?$"  # a time that no person would begin a range with
WORD_ENDS = r"(?:(?<!\w)|(?!\w|[:./]\d|/)|(?=Z\b|UTC\b))"
DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}
LEADING = ("at", "on", "in", "the", "this", "next")  # words that mean something only with the next
ASIDES = ("-", "–", "—", "your", "local", "time")  # words that do not end a time in a sentence
LONGEST = 200  # characters


class Weekday(NamedTuple):
    number: int  # 0 is Monday
    which: str  # "this", "next" or ""


class Phrase:
    """What a text says. It may say each thing once."""

    def __init__(self) -> None:
        self.ahead: int | None = None  # days from today
        self.date: tuple[int, int] | None = None  # the month and the day
        self.year: int | None = None
        self.weekday: Weekday | None = None
        self.part: Part | None = None
        self.clock: Clock | None = None
        self.zone: tzinfo | None = None
        self.said: dict[str, str] = {}  # the words for each of them

    def note(self, what: str, found: re.Match[str]) -> None:
        if what in self.said:
            raise ValueError(f"the {what} is named twice, as {self.said[what]!r} and {found[0]!r}")
        self.said[what] = found[0]

    def names_day(self) -> bool:
        return self.ahead is not None or self.date is not None or self.weekday is not None

    def set_date(self, day: date, found: re.Match[str]) -> None:
        self.note("date", found)
        self.note("year", found)
        self.year, self.date = day.year, (day.month, day.day)

    def take_iso(self, found: re.Match[str]) -> None:
        try:
            moment = isoparse(found[0].upper())
        except (ValueError, OverflowError):
            raise ValueError(f"there is no such time as {found[0]!r}") from None
        self.set_date(moment.date(), found)
        self.note("time of day", found)
        self.clock = Clock(moment.hour * clocks.HOUR + moment.minute * 60 + moment.second)

    def take_year_first(self, found: re.Match[str]) -> None:
        self.set_date(only_date(found, [(found["month"], found["day"])]), found)

    def take_year_last(self, found: re.Match[str]) -> None:
        if len(found["year"] or "") != 4:
            raise ValueError(f"the date {found[0]!r} is ambiguous; write year, month and day, as in 2027-01-05")
        self.set_date(only_date(found, [(found["one"], found["other"]), (found["other"], found["one"])]), found)

    def take_month_and_day(self, found: re.Match[str]) -> None:
        self.note("date", found)
        self.date = NAMES.month(found["month"]) or 0, int(found["day"])

    def take_year(self, found: re.Match[str]) -> None:
        if not self.date:
            raise ValueError(f"{found[0]!r} is neither a time such as 09:30 nor the year of a date before it")
        self.note("year", found)
        self.year = int(found[0])

    def take_weekday(self, found: re.Match[str]) -> None:
        self.note("weekday", found)
        self.weekday = Weekday(NAMES.weekday(found["name"][:3]) or 0, (found["which"] or "").lower())

    def take_day(self, found: re.Match[str]) -> None:
        self.note("day", found)
        self.ahead = DAYS_AHEAD[found["name"].lower()]

    def take_days_ahead(self, found: re.Match[str]) -> None:
        self.note("day", found)
        self.ahead = int(times.duration(found["days"]) // times.DAY)

    def take_part(self, found: re.Match[str]) -> None:
        self.note("part of the day", found)
        self.part = next(part for part in clocks.PARTS if found[0].lower().endswith(part))

    def take_part_of_today(self, found: re.Match[str]) -> None:
        self.note("day", found)
        self.take_part(found)
        self.ahead = 0

    def take_clock(self, found: re.Match[str]) -> None:
        self.note("time of day", found)
        self.clock = clocks.read(found)

    def take_zone(self, found: re.Match[str]) -> None:
        is_joined = found.string[: found.start()][-1:].strip() and re.fullmatch(r"-\d\d(:\d\d)?", found[0])
        if is_joined and not re.search(BEFORE_OFFSET, found.string[: found.start()]):
            raise ValueError(f"{found[0]!r} can be a time zone or the end of a range; write UTC{found[0]} for a zone")
        zone = zones.named(found[0].strip("()"))
        if zone != self.zone:  # "+0100 CET" names one
            self.note("time zone", found)
        self.zone = zone


def only_date(found: re.Match[str], orders: list[tuple[str, str]]) -> date:
    """`orders` are the months and days that its figures can stand for."""
    dates = {one for month, day in orders if (one := valid_date(int(found["year"]), int(month), int(day)))}
    if not dates:
        raise ValueError(f"there is no such date as {found[0]!r}")
    if len(dates) > 1:
        raise ValueError(f"the date {found[0]!r} is ambiguous; write {min(dates)} or {max(dates)}")
    return dates.pop()


def valid_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


Take = Callable[[Phrase, re.Match[str]], None]
# The first that fits is taken.
FORMS: list[tuple[str, Take]] = [
    (ISO, Phrase.take_iso),
    (ON + r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)", Phrase.take_year_first),
    (ON + r"(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d+)", Phrase.take_year_last),
    (ON + r"(?:\d\d?/\d\d?|\d\d?\.\d\d?\.(?= |$))(?P<year>)", Phrase.take_year_last),
    (rf"{ON}{MONTH} (?:the )?{DAY}", Phrase.take_month_and_day),
    (rf"{ON}{DAY}\.? (?:of )?{MONTH}", Phrase.take_month_and_day),
    (r"\d{4}(?!-\d)", Phrase.take_year),
    (rf"(?:on |at )?(?:(?P<which>this|next) )?{WEEKDAY}\.?", Phrase.take_weekday),
    (rf"(?:the )?(?P<name>{'|'.join(DAYS_AHEAD)})", Phrase.take_day),
    (rf"in (?P<days>(?:\d{{1,5}}|{'|'.join(times.NUMBERS)}) (?:days?|weeks?))", Phrase.take_days_ahead),
    (r"tonight|this (?:morning|afternoon|evening)", Phrase.take_part_of_today),
    (rf"(?:in the |at )?(?:{'|'.join(clocks.PARTS)})", Phrase.take_part),
    (rf"(?:at |@ ?)?(?:{clocks.CLOCK})", Phrase.take_clock),
    (rf"\((?:{zones.ZONE}|(?-i:[A-Z])[a-z]+|[a-z]{{3}}\d[a-z]{{3}})\)|{zones.ZONE}", Phrase.take_zone),
]


def pieces(text: str) -> Iterator[tuple[re.Match[str], Take | None]]:
    """All of a text, with None for each word that is in no form."""
    forms = [(re.compile(f"(?:{form}){WORD_ENDS}", re.I | re.A), take) for form, take in FORMS]
    position, any_word = 0, re.compile(r"[^ ,]+")
    while word := any_word.search(text, position):
        fitting = ((found, take) for form, take in forms if (found := form.match(text, word.start())))
        found, take = next(fitting, (word, None))
        yield found, take
        position = found.end()


def read(text: str) -> Phrase:
    """Of what a person has typed. Every word is used."""
    if len(text) > LONGEST:
        raise ValueError("there are too many words")
    phrase = Phrase()
    for found, take in pieces(times.plain(text)):
        if not take:
            words = found.string[found.start() :].split()
            stray = " ".join(words[:2]) if found[0].lower() in LEADING else found[0]
            raise ValueError(f'{stray!r} is not understood; write a time such as 3am, "Mon 09:00" or 2h')
        take(phrase, found)
    return phrase


def in_prose(text: str) -> Phrase:
    """The time with which a program's sentence begins. Of what follows it, only a place counts, as its zone."""
    phrase, has_ended = Phrase(), False
    for found, take in pieces(times.plain(text)):
        if not take and not phrase.zone and re.fullmatch(r"[A-Z]{1,4}T\W*", found[0]):
            raise ValueError(f"the time zone {found[0]!r} is unknown")
        is_number = take is Phrase.take_clock and found[0].isdecimal()
        is_place = take is Phrase.take_zone and not phrase.zone and re.match(r"\(?[A-Z]\w+/", found[0])
        is_repeat = (take is Phrase.take_zone and phrase.zone) or (take is Phrase.take_clock and phrase.clock)
        if not take or is_number or is_repeat:
            is_aside = found[0].lower() in ASIDES or found[0].strip("()") in zones.HOURS
            has_ended = has_ended or (phrase.clock is not None and not is_aside)
        elif is_place or not has_ended:
            take(phrase, found)
    return phrase
