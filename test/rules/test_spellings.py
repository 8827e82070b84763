"""Generated spellings of times, durations and amounts: each is read right, and refused with one more word."""

import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from fleet.system import amounts, text, times, wallclock

PLACES = ["UTC", "Europe/Berlin", "Europe/Dublin", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"]
places = st.sampled_from(PLACES)
nows = st.integers(1_798_000_000, 1_830_000_000)
# With a q or an x, which no word of a time or an amount has.
nonsense = st.from_regex(r"[a-z]{0,3}[qx][a-z]{0,3}", fullmatch=True)
strays = nonsense | st.sampled_from(["not", "or", "before", "every", "last", "week", "-", "?", "½", "morgen", "明日"])


def live_in(place):
    os.environ["TZ"] = place
    time.tzset()
    return ZoneInfo(place)


def clock_forms(at):
    hour, half = at.hour % 12 or 12, "pm" if at.hour > 11 else "am"
    forms = [f"{at:%H:%M}", f"{at.hour}:{at:%M}", f"{at:%H:%M:%S}", f"{hour}:{at:%M}{half}", f"{hour}.{at:%M} {half}"]
    return forms + ([f"{hour}{half}", f"{hour} {half[0]}.m.", f"at {at.hour}"] if not at.minute else [])


def day_forms(at, today):
    forms = [f"{at:%Y-%m-%d}", f"{at.year}/{at.month}/{at.day}", f"{at:%b} {at.day}", f"on {at.day} {at:%B %Y}"]
    forms += [f"{at:%A, %B} {at.day}, {at.year}", f"in {(at.date() - today).days} days"]
    forms += [f"{at:%d.%m.%Y}", f"{at:%m/%d/%Y}"] if at.day > 12 else []
    forms += [f"{at:%a}", f"on {at:%A}"] if (at.date() - today).days < 7 else []
    return forms + (["tomorrow"] if (at.date() - today).days == 1 else [])


@st.composite
def spellings(draw):
    """The present, a later moment, and the parts of a text for it."""
    here, there, now = live_in(draw(places)), draw(st.none() | places), draw(nows)
    zone = ZoneInfo(there) if there else here
    today = datetime.fromtimestamp(now, zone).date()
    day = today + timedelta(draw(st.integers(1, 8) | st.integers(1, 300)))
    hour, minute = draw(st.integers(0, 23)), draw(st.just(0) | st.integers(0, 59))
    at = datetime(day.year, day.month, day.day, hour, minute, tzinfo=zone)
    assume(at.utcoffset() == at.replace(fold=1).utcoffset())
    clock = draw(st.sampled_from(clock_forms(at)))
    if there:
        names = [there, f"({there})", there.lower()]
        if at.utcoffset() == datetime.fromtimestamp(now, zone).utcoffset():
            names += [f"{at:%z}", at.isoformat()[-6:], f"UTC{at.isoformat()[-6:]}"]
        clock += " " + draw(st.sampled_from(names))
    parts = [draw(st.sampled_from(day_forms(at, today))), clock]
    if not clock.startswith("at ") and draw(st.booleans()):
        parts.reverse()
    case = draw(st.sampled_from([str, str.lower, str.upper]))
    return now, at.timestamp(), [case(part) for part in parts]


def with_word(data, words, word):
    place = data.draw(st.integers(0, len(words)))
    return " ".join([*words[:place], word, *words[place:]])


@given(spellings(), st.sampled_from([" ", ", ", "  ", "\xa0"]))
def test_a_spelling_is_read(spelling, between):
    now, when, parts = spelling
    assert wallclock.moment(between.join(parts), now) == when


@given(spellings(), strays, st.data())
def test_an_unknown_word_anywhere_is_refused(spelling, word, data):
    now, _, parts = spelling
    with pytest.raises(ValueError):
        wallclock.moment(with_word(data, " ".join(parts).split(), word), now)


@given(spellings(), st.data())
def test_a_word_that_contradicts_is_refused(spelling, data):
    now, when, parts = spelling
    other = datetime.fromtimestamp(when) + timedelta(days=3)
    wrong = ["4:44am", "noon", "yesterday", "today", "tonight", f"{other:%A}", f"{other:%F}", f"{other:%B %d}", "2h"]
    word = data.draw(st.sampled_from(wrong))
    with pytest.raises(ValueError):
        wallclock.moment(with_word(data, parts, word), now)


@given(places, nows, st.integers(0, 8 * times.DAY) | st.integers(0, 900 * times.DAY))
def test_a_time_that_fleet_prints_reads_back(place, now, distance):
    live_in(place)
    ahead, back = (now + distance) // 60 * 60, (now - distance) // 60 * 60
    assert wallclock.moment(times.clock(ahead, now), now) == ahead
    assert wallclock.moment(times.iso(ahead), now) == ahead
    assert now - wallclock.since(times.clock(back, now), now) == back


@pytest.mark.parametrize("place", ["Europe/Berlin", "America/New_York"])
def test_also_in_the_hour_that_the_clocks_repeat(place):
    live_in(place)
    start = times.epoch("2027-10-30T22:00Z" if place == "Europe/Berlin" else "2027-11-07T03:00Z")
    for now in start - times.DAY, start:
        moments = [start + 1800 * step for step in range(10)]
        assert [wallclock.moment(times.clock(when, now), now) for when in moments] == moments


@st.composite
def durations(draw):
    """Seconds, and the terms of a text for them."""
    units = sorted(draw(st.sets(st.sampled_from(list(times.UNITS.values())), min_size=1)), reverse=True)
    counts = [draw(st.integers(1, 400)) / draw(st.sampled_from([1, 1, 2])) for _ in units]
    names = [draw(st.sampled_from(times.UNIT_NAMES[unit].split())) for unit in units]
    space = draw(st.sampled_from(["", " "]))
    seconds = sum(count * unit for count, unit in zip(counts, units, strict=True))
    return seconds, [f"{count:g}{space}{name}" for count, name in zip(counts, names, strict=True)]


@given(durations(), st.sampled_from(["", " ", ", ", " and "]))
def test_a_duration_is_read(duration, between):
    seconds, terms = duration
    assert times.duration(between.join(terms)) == seconds
    assert wallclock.moment(f"in {between.join(terms)}", 1e9) == 1e9 + seconds


@given(durations(), st.data())
def test_a_duration_with_another_word_is_refused(duration, data):
    word = data.draw(strays | st.sampled_from(["7", "1 month", "3am", *duration[1]]))
    with pytest.raises(ValueError):
        times.duration(with_word(data, duration[1], word))


@given(st.integers(0, 10**8))
def test_a_span_that_fleet_prints_reads_back(seconds):
    for shown in times.span(seconds), times.countdown(seconds):
        assert 0 <= seconds - times.duration(shown) < times.UNITS[shown[-1]]


@given(st.integers(0, 10**4) | st.integers(0, 10**11), strays, st.data())
def test_an_amount_is_read_and_with_another_word_refused(number, word, data):
    arabic = str(number).translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩"))
    grouped = [f"{number:,}".replace(",", mark) for mark in ",_ \u202f"]
    for spelt in str(number), arabic, *grouped, f"{number // 1000}.{number % 1000:03}k":
        assert amounts.whole(spelt) == number
        with pytest.raises(ValueError):
            amounts.whole(with_word(data, [spelt], word))
    assert text.count(amounts.whole(text.count(number))) == text.count(number)
    assert amounts.whole(text.count(number)) == pytest.approx(number, rel=0.06)


@pytest.mark.parametrize(
    ("spelt", "cause"),
    [
        ("2.000", "ambiguous"),
        ("1.5", "not a whole number"),
        ("1.2345k", "not a whole number"),
        ("1,5k", "not a number"),
        ("2.000.000", "not a number"),
        ("20,00", "not a number"),
        ("2MB", "not a number"),
        ("10²", "not a number"),
        ("0", "less than 1"),
        ("-2M", "less than 1"),
        ("9" * 30, "more than"),
        pytest.param("9" * 5000, "too many digits", id="huge"),
    ],
)
def test_an_amount_that_is_refused(spelt, cause):
    with pytest.raises(ValueError, match=cause):
        amounts.whole(spelt, least=1)


@given(st.text(max_size=12) | st.text("0123456789:.,+-/ TZampdhM", max_size=24))
def test_any_text_is_read_or_refused(anything):
    for read in times.duration, amounts.whole, lambda words: wallclock.since(words, 1.8e9):
        with suppress(ValueError):
            assert abs(read(anything)) <= amounts.LARGEST
    with suppress(ValueError):
        assert times.iso(wallclock.moment(anything, 1.8e9)) >= "2027-01-15T07:59"
