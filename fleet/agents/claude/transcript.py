"""Boil one transcript file down to a digest, which the next scan continues from."""

from __future__ import annotations

import os
import zlib
from contextlib import suppress

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude import lines
from fleet.agents.claude.fold import COPIED, Fold
from fleet.system.errors import MALFORMED

if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import BinaryIO

CONTEXT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
SKIM_FROM = 2 << 20  # unread bytes, from which skimming saves more than its import takes


def output_tokens(counts: Iterable[dict[str, int]]) -> int:
    """Over a session's files, in which one reply can stand more than once."""
    tokens: dict[str, int] = {}
    for count in counts:
        for reply, used in count.items():
            known = tokens.get(reply, 0)
            tokens[reply] = COPIED if COPIED in (used, known) else max(used, known)
    return sum(used for used in tokens.values() if used != COPIED)


def context_tokens(facts: Json) -> int:
    with suppress(*MALFORMED):
        return sum(int(facts["usage"].get(field) or 0) for field in CONTEXT)
    return 0


def fingerprint(file: BinaryIO, end: int) -> tuple[int, int]:
    """Tells a file that only grew from one that was replaced."""
    edges = (os.pread(file.fileno(), min(end, 4096), start) for start in (0, max(0, end - 4096)))
    return os.fstat(file.fileno()).st_ino, zlib.crc32(b"".join(edges))


def read(fold: Fold, file: BinaryIO, skimming: bool) -> None:
    def note_oversized() -> None:
        fold.facts["oversized"] = True

    if skimming:
        from fleet.agents.claude.skim import Skim  # noqa: PLC0415 - 25 ms, for msgspec

        Skim(fold).read(lines.blocks(file, note_oversized))
    else:
        for line in lines.read(file, note_oversized):
            for record in lines.parse(line):
                fold.add(record)


def digest(path: str, session: str, subagent: bool = False, old: Json | None = None, skimming: bool = False) -> Json:
    """Read what was appended since `old`, or all of a file that changed in any other way.

    `skimming` is for a caller with much else to read.
    """
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if not old or size <= old["size"] or fingerprint(file, old["offset"]) != old["print"]:
            old = {}
        file.seek(old.get("offset", 0))
        fold = Fold(session, subagent, old)
        read(fold, file, skimming or size - file.tell() >= SKIM_FROM)
        end = file.tell()
        known = {"facts": fold.facts, "tokens": fold.tokens, "seen": fold.seen}
        return known | {"size": size, "offset": end, "print": fingerprint(file, end)}


def owner(path: str) -> str | None:
    """The session that an old-style subagent file belongs to."""
    return next((r["sessionId"] for r in lines.records(path) if type(r.get("sessionId")) is str), None)
