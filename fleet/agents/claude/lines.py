"""The lines of a transcript, which another program writes and a crash can tear."""

from __future__ import annotations

import io
import json
import re
import sys
from itertools import chain, pairwise

from fleet import TYPE_CHECKING, Json

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

MAX_LINE = 128 << 20
BLOCK = 1 << 18
END = sys.maxsize  # of any file
RESULT, RESULT_WITHIN = b'"type":"tool_result"', 400
BY_PERSON = b'"source":"user_'  # near the end of the result of a call that was answered at its dialog


def loads(line: bytes) -> object:
    return json.loads(line.decode())


def parse(line: bytes, loads: Callable[[bytes], object] = loads) -> list[Json]:
    """The whole records in a line: one, unless it is damaged. `loads` may be a faster and stricter decoder."""
    try:
        record = loads(line)
    except (ValueError, RecursionError):
        return salvage(line.decode(errors="replace").replace("\0", "").strip())
    return [record] if type(record) is dict else []


def salvage(text: str) -> list[Json]:
    """The objects that start or end a line, in which one record may run into another."""
    decoder, opening = json.JSONDecoder(strict=False), re.compile(r'\{\s*"')
    found, position, failures = [], 0, 0
    # A cut-off record fails once per level of its nesting. More failures than that is noise.
    while failures < 100 and (match := opening.search(text, position)):
        try:
            record, position = decoder.raw_decode(text, match.start())
        except (ValueError, RecursionError):
            position, failures = match.start() + 1, failures + 1
            continue
        if match.start() == 0 or text[position : position + 1] in ("", "{"):
            found.append(record)
    return found


def is_plain_result(line: bytes) -> bool:
    """Whether it is plain to see, unparsed, that this is a call's result and that nobody answered at its dialog.

    Quotes inside strings are escaped. A later "type" may be a whole record that this one ran into.
    """
    last_type = line.rfind(b'"type"')
    if not 0 < last_type < RESULT_WITHIN or not line.startswith(RESULT, last_type):
        return False
    return line.find(BY_PERSON, max(0, len(line) - 800)) < 0


def whole(line: bytes) -> bool:
    try:
        json.loads(line.decode(errors="replace").strip("\0\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


def blocks(file: BinaryIO, on_oversized: Callable[[], object] = lambda: None, end: int = END) -> Iterator[memoryview]:
    """Whole lines from the file's position, many at a time. One past MAX_LINE is never held in memory.

    A last line that is still being written is left unread, with the position at its start.
    """
    while block := file.read(max(0, min(BLOCK, end - file.tell()))):
        length = block.rfind(b"\n") + 1
        if length:
            if length < len(block):
                file.seek(length - len(block), 1)
            yield memoryview(block)[:length]
            continue
        start = file.tell() - len(block)
        while block and b"\n" not in block:
            length, block = length + len(block), file.read(BLOCK)
        length += block.find(b"\n") + 1
        if length > MAX_LINE:
            file.seek(start + length)
            on_oversized()
            continue
        file.seek(start)
        line = file.read(length)
        if not line.endswith(b"\n") and not whole(line):
            file.seek(start)
            return
        yield memoryview(line)


def read(file: BinaryIO, on_oversized: Callable[[], object] = lambda: None, end: int = END) -> Iterator[bytes]:
    """As `blocks`, a line at a time."""
    return chain.from_iterable(map(io.BytesIO, blocks(file, on_oversized, end)))


def records(path: str, offset: int = 0, end: int = END, loads: Callable[[bytes], object] = loads) -> Iterator[Json]:
    """Every record from an offset on. A file that does not exist yet has none."""
    try:
        with open(path, "rb", buffering=0) as file:
            file.seek(offset)
            for line in read(file, end=end):
                yield from parse(line, loads)
    except FileNotFoundError:
        return


def spans(path: str, size: int) -> list[tuple[int, int]]:
    """Offsets that cut a file between its lines, into parts of about that size."""
    cuts = [0]
    with open(path, "rb") as file:
        length = file.seek(0, io.SEEK_END)
        while file.seek(cuts[-1] + size) < length:
            while (rest := file.readline(BLOCK)) and not rest.endswith(b"\n"):
                pass
            cuts.append(file.tell())
    return list(pairwise([*cuts, length]))
