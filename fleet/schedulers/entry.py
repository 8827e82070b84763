"""What a scheduler is told to run."""

from typing import NamedTuple

FLAG = "--log"  # which also tells fleet-sweep that a scheduler has started it


class Entry(NamedTuple):
    program: str  # fleet-sweep
    env: dict[str, str]
    minutes: int
