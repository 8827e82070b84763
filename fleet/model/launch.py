"""How a session was started."""

from typing import TypedDict


class Options(TypedDict):
    """What its command line asked for."""

    flags: list[str]  # those that a resume repeats
    mode: str | None
    model: str | None
    unmatched: str | None  # why they cannot be repeated


class Launch(Options):
    cwd: str
    command: list[str] | int  # only a checksum, if it may hold a secret
    path: str | None
    payers: list[str]  # the names of the variables that decide who pays, never their values
    account: str
    config_dir: str | None
    terminal: dict[str, str]  # the variables that tell which pane it may be in
