"""What a scheduler is told to run."""

from typing import NamedTuple

from fleet.system import paths

FLAG = "--log"  # which also tells fleet-sweep that a scheduler has started it


class Entry(NamedTuple):
    program: str  # fleet-sweep
    env: dict[str, str]
    minutes: int


def beside_state_folder() -> str:
    """A place for a scheduler's trace file."""
    return f"{paths.state_dir()}-sweep.log"
