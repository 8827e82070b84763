"""Whole numbers as people write them, and as the table prints them: "12", "1.5k", "2M" or "2,000,000"."""

import re

from fleet.system import times

LARGEST = 10**15
ZEROS = {"": 0, "k": 3, "thousand": 3, "m": 6, "million": 6, "g": 9, "billion": 9}
DIGITS = r"[0-9]+|[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?:_[0-9]{3})+|(?: [0-9]{3})+)"
AMOUNT = rf"(?P<sign>[+-]?)(?P<whole>{DIGITS})(?:\.(?P<decimals>[0-9]+))? ?(?P<size>[A-Za-z]*)"
MOST_DIGITS = 100


def value_of(words: str) -> int:
    if words.isdecimal() and len(words) <= MOST_DIGITS:  # which spares a scan the compiling of AMOUNT
        return int(words)
    found = re.fullmatch(AMOUNT, words)
    if not found or found["size"].lower() not in ZEROS:
        raise ValueError("is not a number such as 12, 1.5k, 2M or 2,000,000")
    if found["size"] == "m":
        raise ValueError("is ambiguous, as m is minutes; this is a count, in which a million is written M")
    decimals, zeros = found["decimals"] or "", ZEROS[found["size"].lower()]
    if len(decimals) == 3 and not zeros:
        raise ValueError("is ambiguous, as its point can mark thousands or decimals; leave the point out")
    digits = re.sub("[,_ ]", "", found["whole"]) + decimals
    if len(digits) > MOST_DIGITS:
        raise ValueError("has too many digits")
    value, rest = divmod(int(found["sign"] + digits + "0" * zeros), int("1" + "0" * len(decimals)))
    if rest:
        raise ValueError("is not a whole number")
    return value


def whole(text: str, least: int = -LARGEST, most: int = LARGEST) -> int:
    try:
        value = value_of(times.plain(text))
    except ValueError as error:
        raise ValueError(f"{text!r} {error}") from None
    if value < least:
        raise ValueError(f"{text!r} is less than {least:,}")
    if value > most:
        raise ValueError(f"{text!r} is more than {most:,}")
    return value
