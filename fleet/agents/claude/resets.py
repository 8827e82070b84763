"""Read the reset time in a limit message, against the moment when the message was written."""

import re

from fleet.system import times, wallclock

LEAD = r"\b(?:resets?|resetting|regain access|try again|available again|until)\b:?"
SENTENCE_ENDS = r"[·∙•|]|\.\s+(?=[A-Z][a-z]+ [a-z])"
MARKS = r"""["'`*~\[\]]"""


def seconds_in(sentence: str) -> float:
    """Of the first run of numbers with units."""
    words = re.sub(r"(?<=\d),(?=\d{3}\b)", "", times.in_figures(times.plain(sentence.lower())))
    units = "|".join(" ".join(times.UNIT_NAMES.values()).split())
    term = rf"\d+(?:\.\d+)? ?(?:{units})(?![a-z])"
    run = re.search(rf"{term}(?:(?:[ .,&+]|and)*{term})*", words)
    return times.duration(" ".join(re.findall(term, run[0])) if run else words)


def reset_time(text: str, at: float) -> float | None:
    if stamp := re.search(r"\|\s*(\d{10})(?:\d{3})?\b", text):
        return float(stamp[1])
    for lead in re.finditer(LEAD, text, re.I):
        rest = re.split(SENTENCE_ENDS, text[lead.end() : lead.end() + 120])[0]
        rest = re.sub(MARKS, " ", rest).strip()
        try:
            return at + seconds_in(rest) if re.match(r"(in|after)\b", rest, re.I) else wallclock.announced(rest, at)
        except (ValueError, OverflowError):
            continue
    return None
