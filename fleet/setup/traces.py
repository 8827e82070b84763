"""The last words of a sweep that went wrong."""

import os
from contextlib import suppress
from typing import NamedTuple, Self

from fleet.schedulers import Scheduler
from fleet.system import paths, secrets, text

TAIL = 4096  # bytes


class Log(NamedTuple):
    path: str
    start: int = 0  # what stands before this is not of interest

    def size(self) -> int:
        with suppress(OSError):
            return os.path.getsize(self.path)
        return 0

    def changed_after(self, when: float) -> bool:
        return self.size() > 0 and os.path.getmtime(self.path) > when

    def last_message(self) -> str | None:
        """Its last line that is no record: a shell's complaint, or the end of a traceback."""
        size = self.size()
        with suppress(OSError), open(self.path, "rb") as file:
            file.seek(max(self.start if self.start <= size else 0, size - TAIL))
            lines = file.read().decode(errors="replace").splitlines()
            messages = [line for line in lines if line.strip() and not line.endswith("}")]
            if messages:
                return f"{secrets.mask(text.line(messages[-1]))[:300]} (in {paths.tilde(self.path)})"
        return None


class Traces(NamedTuple):
    start: Log  # the scheduler's file, for a sweep that does not get as far as its own log
    steps: Log

    @classmethod
    def from_now(cls, scheduler: Scheduler) -> Self:
        return cls(*(Log(path, Log(path).size()) for path in (scheduler.trace_file(), paths.log_file())))

    def of_start(self) -> str | None:
        return self.start.last_message()

    def of_steps(self) -> str | None:
        return self.steps.last_message()
