"""Read the reset time in a limit message, against the moment when the message was written."""

import re

from fleet.system import times, wallclock

LEAD = r"\b(?:resets?|resetting|regain access|try again|available again|until)\b:?"


def reset_time(text: str, at: float) -> float | None:
    if stamp := re.search(r"\|\s*(\d{10})(?:\d{3})?\b", text):
        return float(stamp[1])
    for lead in re.finditer(LEAD, text, re.I):
        rest = re.split(r"[·∙•|]", text[lead.end() : lead.end() + 120])[0].strip()
        try:
            if re.match(r"(in|after)\b", rest, re.I):
                amounts = re.findall(times.AMOUNT + "(?![a-z])", re.sub(r"\ban? ", "1 ", rest.lower()))
                return at + times.duration(" ".join(count + unit for count, unit in amounts))
            # A message shows whole minutes, so a time within its own minute is not tomorrow's.
            return wallclock.next_time(rest, at, slack=60)
        except ValueError:
            continue
    return None
