"""How a session was started."""

from typing import TypedDict

from fleet.system.process_id import ProcessId


class Options(TypedDict):
    """What its command line asked for."""

    flags: list[str]  # those that a resume repeats
    mode: str | None
    model: str | None
    effort: str | None
    name: str | None
    unmatched: str | None  # why they cannot be repeated


class Launch(Options):
    at: float  # when its process started
    process: ProcessId | None
    cwd: str
    command: list[str] | int  # only a checksum, if it may hold a secret
    account: str
    variables: dict[str, str]  # its environment, less the secrets and what belongs to its pane
    secrets: dict[str, str | None]  # by name. One that may pay has a mark that tells it from another, if it was seen
    terminal: dict[str, str]  # the variables that tell which pane it may be in
