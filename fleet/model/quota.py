"""How much of an account's windows is used."""

from typing import NotRequired, TypedDict

from fleet.model.failure import Failure


class Window(TypedDict):
    used: float  # percent
    resets_at: float


class Quota(TypedDict):
    """One reading. An account with no figures, such as an API key's, has neither window."""

    at: float
    five_hour: Window | None
    seven_day: Window | None
    failure: Failure | None  # of the call that took it


class Reserve(TypedDict):
    """Why automatic work may not run now."""

    reason: str
    until: float


class WindowRecord(TypedDict):
    used: float
    resets_at: str


class QuotaRecord(TypedDict):
    """A reading as commands print it."""

    account: str
    five_hour: WindowRecord | None
    seven_day: WindowRecord | None
    at: str
    host: NotRequired[str | None]
