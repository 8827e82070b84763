"""Other people's text, made safe and measured for a terminal."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from functools import cache

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from typing import Literal

    Style = Literal["bold", "dim", "red", "green", "yellow", "blue", "magenta", "cyan"]

# A colour or a move, a title or a link, a character set, and one of the first kind that a cut has left unfinished.
ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-B]|\x9b[0-?]*m|\x1b\[[0-?]*(?=…|$)"
HIDDEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Terminals disagree on the width of an emoji that has a variation selector or a skin tone.
MODIFIERS = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]"
# Unicode counts these as marks and letters, but they show as nothing.
BLANKS = "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
STYLES: dict[Style, int]
STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}
# Latin letters, common punctuation and fleet's own signs are each one cell wide, so most tables do without wcwidth.
NOT_PLAINLY_NARROW = "[^ -~\xa0-\xac\xae-\u024f\u2010-\u2027→◆✗≠■◌◔✓○●▰▱↻↵]"
BRIEF = 160  # characters
SPARE = 12  # characters, for the white space that making a line takes out
LONGEST_READ = 1000  # characters of a text that is shown on one line

compiled = cache(re.compile)  # when it is first needed, which for a hook is never


def spelled(char: str) -> str:
    return ascii(char)[1:-1]


def is_hidden(char: str) -> bool:
    return unicodedata.category(char) in HIDDEN


def visible(text: str) -> str:
    """The whole text, with each character that a terminal would obey or hide spelled out."""
    text = text.replace("\r\n", "\n")
    if not text.replace("\n", "").replace("\t", "").isprintable():
        for char in filter(is_hidden, set(text) - {"\n", "\t"}):
            text = text.replace(char, spelled(char))
    return text


def exact(text: str) -> str:
    """As `visible`, for what a person approves: line ends, odd spaces and blank letters are spelled out too."""
    text = visible(text.replace("\r", spelled("\r")))
    return text if text.isascii() else re.sub(rf"{BLANKS}|[^\S \t\n]", lambda found: spelled(found[0]), text)


def uncoloured(text: str) -> str:
    return re.sub(ESCAPES, "", text) if "\x1b" in text or "\x9b" in text else text


def prose(text: str) -> str:
    """As `visible`, for a prompt, a reply or a program's output, whose colour codes mean nothing to a reader."""
    return visible(uncoloured(text))


def line(text: str) -> str:
    """The text as one plain line."""
    if not text.isascii():
        text = compiled(MODIFIERS).sub("", text)
    if text.isprintable() and "  " not in text:
        return text.strip()
    words = " ".join(uncoloured(text).split())
    return words if words.isprintable() else " ".join("".join(char for char in words if not is_hidden(char)).split())


def beginning(text: str, cells: int) -> str:
    """As `line`, but of a long text only about as much as fills that many cells."""
    start = text[: cells + SPARE]
    if len(start) == len(text):
        return line(text)
    if "\x1b" not in start and len(shown := line(start)) >= cells:
        return shown + "…"
    return line(text) if len(text) <= LONGEST_READ else line(text[:LONGEST_READ]) + "…"


def brief(text: object) -> str:
    words = " ".join(str(text)[: 4 * BRIEF].split())
    return words if len(words) <= BRIEF else words[: BRIEF - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def few(items: Collection[str], most: int = 5, between: str = ", ") -> str:
    shown = list(items)[:most]
    return between.join([*shown, f"and {len(items) - most} more"] if len(items) > most else shown)


class Widths(dict[str, int]):
    """Cells by character, as terminals place them: few join a sequence of emoji into one."""

    def __missing__(self, char: str) -> int:
        if char.isascii() or not re.match(NOT_PLAINLY_NARROW, char):
            self[char] = 1
        else:
            from wcwidth import wcwidth  # noqa: PLC0415 - 29 ms

            self[char] = max(0, wcwidth(char))
        return self[char]


char_width = Widths().__getitem__


def width(text: str) -> int:
    if text.isascii() or not compiled(NOT_PLAINLY_NARROW).search(text):
        return len(text)
    return sum(map(char_width, text))


def widest(lines: Iterable[str], most: int) -> int:
    """The width of the widest, up to a limit."""
    found = 0
    for cells in map(width, lines):
        if cells >= most:
            return most
        if cells > found:
            found = cells
    return found


def clip(text: str, cells: int) -> tuple[str, int]:
    """One line in at most that many cells, with an ellipsis for the rest. And how many it takes."""
    if cells <= 0:
        return "", 0
    if text.isascii() or not compiled(NOT_PLAINLY_NARROW).search(text, 0, cells + 1):
        return (text, len(text)) if len(text) <= cells else (text[: cells - 1] + "…", cells)
    if len(text) < cells and (used := sum(map(char_width, text))) <= cells:
        return text, used
    used = 0
    for end, more in enumerate(map(char_width, text)):
        used += more
        if used >= cells:
            is_all = used == cells and not any(map(char_width, text[end + 1 :]))
            return (text, used) if is_all else (text[:end] + "…", used - more + 1)
    return text, used


def cut(text: str, cells: int) -> str:
    return text if 2 * len(text) <= cells else clip(text, cells)[0]


def fit(text: str, cells: int) -> str:
    """Cut or pad one line to exactly that many cells."""
    if text.isascii() and len(text) <= cells:
        return text.ljust(cells)
    text, used = clip(text, cells)
    return text + " " * (cells - used)


def wrap(text: str, cells: int, most: int) -> list[str]:
    """One line as several, broken at spaces where it has any. The last is cut."""
    lines: list[str] = []
    while len(lines) < most - 1 and cut(text, cells) != text:
        first = cut(text + "…", cells + 1)[:-1] or text[0]
        words, _, _ = text[: len(first) + 1].rpartition(" ")
        lines.append(words if len(words) > len(first) // 2 else first)
        text = text[len(lines[-1]) :].lstrip()
    return [*lines, cut(text, cells)]


def count(number: float) -> str:
    """In at most four characters."""
    for size, unit in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if number >= size * 0.9995:
            return f"{number / size:.1f}{unit}" if number < 9.95 * size else f"{round(number / size)}{unit}"
    return str(int(number))


def columns() -> int:
    given = os.environ.get("COLUMNS", "")
    if given.isdecimal() and len(given) <= 4 and int(given):
        return int(given)
    return (os.get_terminal_size().columns if sys.stdout.isatty() else 0) or 80


def colourful() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def tick(ok: bool, colour: bool) -> str:
    return paint("✓", "green", colour) if ok else paint("✗", "red", colour)


def paint(text: str, style: Style | None, colour: bool) -> str:
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if colour and style and text.strip() else text


def tally(heading: str, counts: list[tuple[str, Style | None]], cells: int, colour: bool) -> list[str]:
    """A heading and its counts, on as many lines as they need."""
    lines, used = [heading], len(heading)
    for count, style in counts:
        if used + len(count) + 2 > cells:
            lines.append("")
            used = 0
        lines[-1] += f"  {paint(count, style, colour)}"
        used += len(count) + 2
    return lines
