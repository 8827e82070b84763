"""Time zones as people name them: "Europe/Berlin", "PST", "UTC+2" or "+02:00"."""

import re
from datetime import timedelta, timezone, tzinfo

from dateutil import tz

# Abbreviations that have one usual meaning, in hours east of UTC.
HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2}
HOURS |= {"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}
REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}
AMBIGUOUS = {
    "AMT": "America/Manaus or Asia/Yerevan",
    "AST": "America/Halifax or Asia/Riyadh",
    "CST": "America/Chicago or Asia/Shanghai",
    "GST": "Asia/Dubai or Atlantic/South_Georgia",
    "IST": "Asia/Kolkata, Asia/Jerusalem or Europe/Dublin",
    "SST": "Asia/Singapore or Pacific/Pago_Pago",
}
OFFSET = r"(?:(?:UTC|GMT) ?[+-] ?\d\d?|[+-]\d\d)(?::?\d\d)?"
PLACE = r"[a-z]{2,30}(?:/[a-z][\w+-]{0,30}){1,2}"
ZONE = "|".join([OFFSET, PLACE, *HOURS, *REGIONS, *AMBIGUOUS])
WIDEST = timedelta(hours=14)


def of_offset(text: str) -> tzinfo:
    """UTC+2 is two hours east, as people mean it. POSIX and dateutil's parser have it west."""
    found = re.search(r"([+-]) ?(\d\d??):?(\d\d)?$", text)
    assert found
    sign, hours, minutes = found[1], int(found[2]), int(found[3] or 0)
    offset = timedelta(hours=hours, minutes=minutes)
    if minutes > 59 or offset > WIDEST:
        raise ValueError(f"no time zone has the offset {text!r}")
    return timezone(-offset if sign == "-" else offset)


def of_place(name: str) -> tzinfo:
    """By its name in the tz database, in any letter case."""
    zone = tz.gettz(name)
    if zone is None:
        from zoneinfo import available_timezones  # noqa: PLC0415 - 4 ms

        spelt = {known.lower(): known for known in available_timezones()}.get(name.lower())
        zone = tz.gettz(spelt) if spelt else None
    if zone is None:
        raise ValueError(f"the time zone {name!r} is unknown")
    return zone


def named(text: str) -> tzinfo:
    abbreviation = text.upper()
    if abbreviation in AMBIGUOUS:
        raise ValueError(f"the time zone {abbreviation} is ambiguous; write {AMBIGUOUS[abbreviation]}")
    if abbreviation in HOURS:
        return timezone(timedelta(hours=HOURS[abbreviation]))
    if re.fullmatch(OFFSET, abbreviation):
        return of_offset(text)
    return of_place(REGIONS.get(abbreviation, text))
