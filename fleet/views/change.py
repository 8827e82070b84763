"""A diff, for a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fleet import TYPE_CHECKING
from fleet.git.patch import Patch
from fleet.system import text

if TYPE_CHECKING:
    from fleet.system.text import Style

STYLES: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}  # by a line's first character


def lines(diff: str, stat: bool, colour: bool) -> Iterator[str]:
    for line in text.visible(diff).splitlines():
        if stat and (bar := re.search(r" (\+*)(-*)$", line)):
            yield line[: bar.start(1)] + text.paint(bar[1], "green", colour) + text.paint(bar[2], "red", colour)
        else:
            yield text.paint(line, STYLES.get(line[:1]), colour)


def withheld(notes: list[str], colour: bool) -> Iterator[str]:
    return (text.paint(f"Not shown: {text.line(note)}", "yellow", colour) for note in notes)


def page(patch: Patch, colour: bool) -> Iterator[str]:
    yield from lines(patch.diff, False, colour)
    yield from withheld(patch.withheld, colour)
    if not patch.diff and not patch.withheld:
        yield "Nothing had changed."
