"""What earlier scans learned from each transcript. Any of it may be missing, damaged or unwritable.

One file per session holds two checksummed parts: a small summary, which is all that a scan of an
unchanged session reads, and the digests that reading continues from.
"""

from __future__ import annotations

import marshal
import os
import zlib

from fleet import TYPE_CHECKING
from fleet.system import paths

if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

FORMAT = 4  # seeds the checksum: raise it when a digest's meaning changes


def folder(account: str) -> str:
    return f"{paths.cache_dir()}/{zlib.crc32(os.fsencode(account)):08x}"


def load(path: str, part: int = 0) -> Any:
    try:
        with open(path, "rb") as file:
            for _ in range(part + 1):
                size, checksum = int.from_bytes(file.read(4)), int.from_bytes(file.read(4))
                data = file.read(min(size, os.fstat(file.fileno()).st_size))
        return marshal.loads(data) if zlib.crc32(data, FORMAT) == checksum else None
    except (OSError, EOFError, ValueError):
        return None


def save(path: str, *parts: object) -> None:
    try:
        data = b""
        for part in parts:
            blob = marshal.dumps(part)  # type: ignore[arg-type]
            data += len(blob).to_bytes(4) + zlib.crc32(blob, FORMAT).to_bytes(4) + blob
        paths.private(os.path.dirname(path))
        paths.replace(path, data, durable=False)
    except (OSError, ValueError):
        return


def forget(account: str, session: str) -> None:
    if os.path.exists(path := f"{folder(account)}/{session}"):
        os.unlink(path)


def prune(account: str, names: Collection[str]) -> None:
    """Drop what is known of transcripts that no longer exist."""
    try:
        for name in os.listdir(folder(account)):
            if name not in names:
                os.unlink(f"{folder(account)}/{name}")
    except OSError:
        return
