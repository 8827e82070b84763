"""A turn, or a model call, that ended in an API error."""

from typing import Literal, TypedDict

FailureKind = Literal["usage", "transient", "fatal"]


class Failure(TypedDict):
    kind: FailureKind
    message: str
    at: float
    resets_at: float | None
    scripted: bool  # in a run that no person started, which is its script's to repeat
    one_model: bool  # the limit is on one model, and the account's others still work


class FailureRecord(TypedDict):
    """A failure as commands print it."""

    kind: FailureKind
    message: str
    at: str | None
    resets_at: str | None
