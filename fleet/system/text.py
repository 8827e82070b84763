"""Other people's text, made safe and measured for a terminal."""

from __future__ import annotations

import os
import re
import sys
import unicodedata

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Literal

    Style = Literal["bold", "dim", "red", "green", "yellow", "blue", "magenta", "cyan"]

ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
HIDDEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Terminals disagree on the width of an emoji that has a variation selector or a skin tone.
MODIFIERS = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]"
STYLES: dict[Style, int]
STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}
# Latin letters, common punctuation and fleet's own signs are each one cell wide, so most tables do without wcwidth.
NOT_PLAINLY_NARROW = "[^ -~\xa0-\xac\xae-\u024f\u2010-\u2027→◆✗≠■◌◔✓○●▰▱↻↵]"
BRIEF = 160  # characters


def visible(text: str) -> str:
    """The whole text, with each character that a terminal would obey or hide spelled out."""
    return "".join(
        ascii(char)[1:-1] if char not in "\n\t" and unicodedata.category(char) in HIDDEN else char
        for char in text.replace("\r\n", "\n")
    )


def line(text: str) -> str:
    """The text as one plain line."""
    words = " ".join(re.sub(f"{ESCAPES}|{MODIFIERS}", "", text).split())
    return "".join(char for char in words if unicodedata.category(char) not in HIDDEN)


def brief(text: object) -> str:
    words = " ".join(str(text)[: 4 * BRIEF].split())
    return words if len(words) <= BRIEF else words[: BRIEF - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def few(items: Collection[str], most: int = 5, between: str = ", ") -> str:
    shown = list(items)[:most]
    return between.join([*shown, f"and {len(items) - most} more"] if len(items) > most else shown)


def width(text: str) -> int:
    if text.isascii() or not re.search(NOT_PLAINLY_NARROW, text):
        return len(text)
    from wcwidth import wcwidth  # noqa: PLC0415 - 29 ms

    # By character, as terminals place them: few join a sequence of emoji into one.
    return sum(max(0, wcwidth(char)) for char in text)


def fit(text: str, cells: int) -> str:
    """Cut or pad one line to exactly that many cells."""
    if cells <= 0:
        return ""
    if width(text) > cells:
        used = 0
        for end, char in enumerate(text):
            used += width(char)
            if used >= cells:
                text = text[:end] + "…"
                break
    return text + " " * (cells - width(text))


def count(number: float) -> str:
    """In at most four characters."""
    for size, unit in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if number >= size * 0.9995:
            decimals = 1 if number < 9.95 * size else 0
            return f"{number / size:.{decimals}f}{unit}"
    return str(int(number))


def columns() -> int:
    given = os.environ.get("COLUMNS", "")
    if given.isdecimal() and int(given):
        return int(given)
    return (os.get_terminal_size().columns if sys.stdout.isatty() else 0) or 80


def colourful() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def tick(ok: bool, colour: bool) -> str:
    return paint("✓", "green", colour) if ok else paint("✗", "red", colour)


def paint(text: str, style: Style | None, colour: bool) -> str:
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if colour and style and text.strip() else text
