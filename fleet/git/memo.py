"""What was worked out from a file, kept for as long as that file stays as it is."""

import json
import os
import time
from contextlib import suppress

from fleet.system import files, paths

SETTLED = 1  # seconds after which any further edit is sure to change a file's times


def key_of(path: str) -> str | None:
    """None for a file that has only just changed. Ask before reading it."""
    about = os.lstat(path)
    if about.st_ctime > time.time() - SETTLED:
        return None
    return f"{about.st_ino} {about.st_size} {about.st_mtime_ns} {about.st_ctime_ns} {path}"


class Memo:
    def __init__(self, file: str) -> None:
        self.file = file
        self.known: dict[str, str] = {}
        self.used: dict[str, str] = {}
        with suppress(FileNotFoundError, ValueError):
            self.known = json.loads(files.read(file))

    def get(self, key: str | None) -> str | None:
        return self.known.get(key) if key else None

    def keep(self, key: str | None, value: str) -> None:
        if key:
            self.used[key] = value

    def save(self) -> None:
        """Only what was kept since the last time."""
        if self.used != self.known:
            paths.replace(self.file, json.dumps(self.used).encode(), durable=False)
        self.known, self.used = self.used, {}
