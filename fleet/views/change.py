"""The change that a verdict is about."""

from __future__ import annotations

from collections.abc import Iterator

from fleet import TYPE_CHECKING
from fleet.git.patch import Patch
from fleet.system import text

if TYPE_CHECKING:
    from fleet.system.text import Style

STYLES: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}  # by a line's first character


def page(patch: Patch, colour: bool) -> Iterator[str]:
    for line in text.visible(patch.diff).splitlines():
        yield text.paint(line, STYLES.get(line[:1]), colour)
    for line in patch.withheld:
        yield text.paint(f"Not shown: {text.line(line)}", "yellow", colour)
    if not patch.diff and not patch.withheld:
        yield "Nothing had changed."
