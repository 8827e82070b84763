"""Other people's text, made safe and measured for a terminal."""

import os
import re
import sys
import unicodedata

ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
HIDDEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Terminals disagree on the width of an emoji that has a variation selector or a skin tone.
MODIFIERS = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]"
STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}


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


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me") and not "\u1160" <= char <= "\u11ff"
    )


def fit(text: str, cells: int) -> str:
    """Cut or pad one line to exactly that many cells."""
    if width(text) > cells:
        used = 0
        for end, char in enumerate(text):
            used += width(char)
            if used >= cells:
                text = text[:end] + "…" * (cells > 0)
                break
    return text + " " * (cells - width(text))


def count(number: float) -> str:
    for size, unit in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if number >= size * 0.9995:
            return f"{number / size:.{int(number < 9.95 * size)}f}{unit}"
    return str(int(number))


def columns() -> int:
    if (given := os.environ.get("COLUMNS", "")).isdecimal() and int(given):
        return int(given)
    return (os.get_terminal_size().columns if sys.stdout.isatty() else 0) or 80


def colourful() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, style: str | None, colour: bool) -> str:
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if colour and style and text.strip() else text
