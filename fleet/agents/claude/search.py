"""Which transcripts have a text in a prompt or a reply.

The files' bytes are searched for a *clue*, a part of the text that JSON writes as it is. Only the lines that
have one are parsed.
"""

from __future__ import annotations

import re
import unicodedata
from functools import partial

from stringzilla import Str, utf8_uncased_search  # type: ignore[import-not-found]

from fleet import TYPE_CHECKING
from fleet.agents.claude import conversation, lines
from fleet.system import cores
from fleet.system.errors import MALFORMED

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

ESCAPED = r'["\\\x00-\x1f\x7f\ud800-\udfff]'  # as the agent writes JSON
UNICODE_ESCAPE = "\\u"
TELLING = 4  # characters, from which a clue is seldom met by chance
FILE_COST = 50_000  # bytes that can be searched in the time that it takes to open a file
PARALLEL_FROM = 16 << 20


def folded(text: str) -> str:
    """The same for any letter case, and for either way to write an accent."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def longest_part(text: str, between: str) -> str:
    return max(re.split(between, text), key=len)


def clues_to(text: str) -> set[str]:
    """A line that has the text has one of these, in some letter case."""
    composed = unicodedata.normalize("NFC", text)
    plain = longest_part(composed, f"{ESCAPED}|[^ -~]")
    if len(plain) >= TELLING or (plain and text.isascii()):
        return {plain}
    if text.isascii():
        return {"\\"}
    spellings = composed, unicodedata.normalize("NFD", text)
    return {longest_part(spelling, ESCAPED) or "\\" for spelling in spellings} | {UNICODE_ESCAPE}


def markup_of(text: str) -> set[str]:
    """In a file, markup parts a slash command from its arguments."""
    return {"<command-args>"} if re.match(r"/\S+ ", text) else set()


def lines_with(clue: str, block: Str) -> Iterator[Str]:
    is_exact = clue == UNICODE_ESCAPE or clue.lower() == clue.upper()
    find, start = Str.find if is_exact else utf8_uncased_search, 0
    while (found := find(block[start:], clue)) >= 0:
        found += start
        end = block.find(b"\n", found) + 1 or len(block)
        yield block[block.rfind(b"\n", 0, found) + 1 : end]
        start = end


def says(line: Str, wanted: str) -> bool:
    if lines.is_plain_result(line):
        return False
    for record in lines.parse(bytes(line)):
        try:
            parts = [] if record.get("isSidechain") else list(conversation.parts(record))
        except MALFORMED:
            continue
        if any(kind in ("prompt", "reply") and wanted in folded(said) for kind, said in parts):
            return True
    return False


def search(path: str, wanted: str, clues: set[str]) -> tuple[str, bool, str | None]:
    """The path, whether it has the text, and what kept it from being read."""
    try:
        with open(path, "rb", buffering=0) as file:
            for block in map(Str, lines.blocks(file)):
                if any(says(line, wanted) for clue in clues for line in lines_with(clue, block)):
                    return path, True, None
    except FileNotFoundError:
        pass
    except OSError as error:
        return path, False, f"cannot read {path}: {error.strerror}"
    return path, False, None


def holding(text: str, sizes: Mapping[str, int]) -> tuple[set[str], list[str]]:
    """Those of the transcripts that have the text, and why any could not be read."""
    work = partial(search, wanted=folded(text), clues=clues_to(text) | markup_of(text))
    if sum(sizes.values()) < PARALLEL_FROM:
        results = list(map(work, sizes))
    else:
        results = list(cores.spread(work, list(sizes), lambda path: sizes[path] + FILE_COST))
    return {path for path, found, _ in results if found}, [fault for _, _, fault in results if fault]
