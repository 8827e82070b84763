"""Take turns at something that all checkouts of a repository share."""

import os
import zlib
from contextlib import AbstractContextManager
from typing import Literal

from fleet.system import locks


def take(what: Literal["checks", "land", "worktrees"], repository: str, seconds: float) -> AbstractContextManager[None]:
    return locks.held(f"{what}-{zlib.crc32(os.fsencode(repository)):08x}", seconds)
