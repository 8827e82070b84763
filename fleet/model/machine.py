"""What fleet keeps about the machine that it runs on."""

from typing import NotRequired, TypedDict

from fleet.system.process_id import ProcessId


class Sweep(TypedDict):
    at: float
    awake: float  # the monotonic clock, which stands still while the machine sleeps
    boot: float


class Scheduled(TypedDict):
    """The scheduler that was set up, and all that it gives a sweep."""

    name: str
    env: dict[str, str]
    program: NotRequired[str]  # this and the next are noted since 0.6.0
    minutes: NotRequired[int]


class NotifierTest(TypedDict):
    """The last test notification that notify.command took."""

    command: list[str]
    at: float


class Inhibitor(TypedDict):
    """The process that holds off idle sleep."""

    process: ProcessId
    until: float


class Sleeper(TypedDict):
    """The process that sends jobs which fall due before the next sweep."""

    process: ProcessId
    sessions: list[str]  # that it was called for
    sweep: bool  # a sweep called it, so it serves every session
    called: float  # the last time
