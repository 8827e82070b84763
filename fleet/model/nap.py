"""A hook's sleep, while it waits."""

from typing import TypedDict

from fleet.system.process_id import ProcessId


class Nap(TypedDict):
    """What a hook tells the lookout, which wakes it."""

    session: str
    owner: ProcessId  # the session's process
    files: list[str]  # the agent's, which tell what the session does
    request: int | None  # the number of the one that it waits at
    signs: str  # all that it waits for, as it was before its last look
    until: float | None  # by the monotonic clock
