"""A run: the time that a session works unattended."""

from typing import Literal, TypedDict

from fleet.system.process_id import ProcessId


class Start(TypedDict):
    at: float
    why: str


class Run(TypedDict):
    name: str | None
    cwd: str
    head: str | None  # the commit that it began on
    tokens: int | None  # the session's output when it began
    since: float
    latest: float  # its newest start
    starts: list[Start]
    finished: float | None  # its work is over
    why: str | None  # it finished
    back: float | None  # the person is, so the session is no longer unattended
    holder: ProcessId | None
    own: ProcessId | None  # a process that fleet started, and no person has touched
    opening: bool  # fleet is starting that process now
    impatient: bool  # a request went unanswered, so later ones are denied at once
    denied: list[str]
    reminders: int  # of the ledger's sections, in this turn
    reported: bool  # a person who came to its project has been told


class Ledger(TypedDict):
    at: float
    said: str | None  # the agent's own account
    commits: list[str]
    files: list[str]


class Cutoff(TypedDict):
    """What fleet has to end: a turn, or its own process."""

    deed: Literal["stop", "close"]
    why: str


class Report(TypedDict):
    """The morning's facts about one session."""

    needs_you: bool
    why: str | None  # it does, where its state does not say
    claims: dict[str, str]
    said: str | None
    starts: list[tuple[str, str]]
    ended: str | None
    commits: list[str]
    files: list[str]
    denied: list[str]
    spent: int | None
    refusals: list[str]
