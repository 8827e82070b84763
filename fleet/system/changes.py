"""Hear of changes to files from the kernel, in place of looking for them."""

import os
import time
from collections.abc import Collection, Generator
from contextlib import suppress

import watchfiles

from fleet.system import paths

TICK = 0.05  # seconds
DEAF_TICK = 0.5  # where the kernel has no watch to spare, as at the limit of fs.inotify.max_user_instances


def nearest_folder(folder: str) -> str:
    """One that is not there yet is first heard of in its parent."""
    return folder if os.path.isdir(folder) else nearest_folder(os.path.dirname(folder))


class Changes:
    """Of some files, and of the files directly in some folders."""

    def __init__(self) -> None:
        self.wanted: dict[str, str] = {}  # by real path, which is how macOS reports them
        self.folders: set[str] = set()
        self.events: Generator[set[tuple[watchfiles.Change, str]], None, None] | None = None

    def watch(self, files: Collection[str], folders: Collection[str] = ()) -> bool:
        """From now on, these alone. True if that is news, as what has changed until now was not heard."""
        self.wanted = {os.path.realpath(path): path for path in (*files, *folders)}
        holding = (real if path in folders else os.path.dirname(real) for real, path in self.wanted.items())
        needed = set(map(nearest_folder, holding))
        if needed == self.folders:
            return False
        if self.events:
            self.events.close()
        self.folders = needed
        self.events = watchfiles.watch(
            *needed,
            watch_filter=None,
            debounce=1,
            step=int(TICK * 1000),
            rust_timeout=1,
            yield_on_timeout=True,
            recursive=False,
        )
        self.tick()  # which starts it
        return True

    def tick(self) -> set[str]:
        """Wait for a moment. Returns those of the files and folders that may have changed."""
        with suppress(OSError, StopIteration, RuntimeError):
            if self.events:
                heard = {path for _, path in next(self.events)}
                return {wanted for path in heard for wanted in self.concerned(path)}
        self.events, self.folders = None, set()  # so that the next `watch` tries again
        time.sleep(DEAF_TICK)
        return set(self.wanted.values())

    def concerned(self, changed: str) -> list[str]:
        if changed in self.folders:  # which has been removed or replaced, and its watch with it
            self.folders = set()
        parent = os.path.dirname(changed)
        return [path for real, path in self.wanted.items() if real == parent or paths.within(real, changed)]
