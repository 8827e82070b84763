"""What earlier scans learned from each transcript. Any of it may be missing, damaged or unwritable.

One file per session holds two checksummed parts: a small summary, which is all that a scan of an
unchanged session reads, and the digests that reading continues from.
"""

from __future__ import annotations

import marshal
import os
import zlib
from contextlib import suppress

from fleet import TYPE_CHECKING
from fleet.system import paths

if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

FORMAT = 4  # seeds the checksum: raise it when a digest's meaning changes
LARGEST_PART = 1 << 28  # bytes: a longer length is damage


def folder(account: str) -> str:
    return f"{paths.cache_dir()}/{zlib.crc32(os.fsencode(account)):08x}"


def load(path: str, part: int = 0) -> Any:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            for _ in range(part + 1):
                header = os.read(descriptor, 8)
                data = os.read(descriptor, min(int.from_bytes(header[:4]), LARGEST_PART))
        finally:
            os.close(descriptor)
        return marshal.loads(data) if zlib.crc32(data, FORMAT) == int.from_bytes(header[4:]) else None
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


def forget(account: str, name: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(f"{folder(account)}/{name}")


def names(account: str) -> list[str]:
    """Of the transcripts that anything is known of."""
    try:
        return os.listdir(folder(account))
    except OSError:
        return []


def prune(account: str, gone: Collection[str]) -> None:
    with suppress(OSError):
        for name in gone:
            forget(account, name)
