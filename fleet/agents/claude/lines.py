"""The lines of a transcript, which another program writes and a crash can tear."""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO

import orjson

from fleet import Json

MAX_LINE = 128 << 20
BLOCK = 1 << 18


def parse(line: bytes) -> list[Json]:
    """The whole records in a line: one, unless it is damaged."""
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        # orjson also rejects half a surrogate pair, which the standard decoder accepts.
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


def whole(line: bytes) -> bool:
    try:
        json.loads(line.decode(errors="replace").strip("\0\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


def read(file: BinaryIO) -> Iterator[bytes | None]:
    """Each line from the file's position, or None for one past MAX_LINE, which is never held in memory.

    A last line that is still being written is left unread, with the position at its start.
    """
    while line := file.readline(BLOCK):
        if line[-1] == 10:
            yield line
            continue
        length = len(line)
        while line[-1:] != b"\n" and (line := file.readline(BLOCK)):
            length += len(line)
        if length > MAX_LINE:
            yield None
            continue
        file.seek(-length, 1)
        line = file.read(length)
        if not line.endswith(b"\n") and not whole(line):
            file.seek(-len(line), 1)
            return
        yield line


def records(path: str, offset: int = 0) -> Iterator[Json]:
    """Every record from an offset on. A file that does not exist yet has none."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            for line in read(file):
                yield from parse(line or b"")
    except FileNotFoundError:
        return
