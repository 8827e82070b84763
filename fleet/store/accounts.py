"""Each account's quota readings, and the pace of its jobs."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.store import database, notebook

if TYPE_CHECKING:
    from collections.abc import Callable

    from fleet.model.job import Pace
    from fleet.model.quota import Quota


def readings(account: str) -> dict[str, Quota]:
    """By who paid for them."""
    return notebook.get(account, "quota") or {}


def reading(account: str, payer: str | None = None) -> Quota | None:
    """The newest as this payer has the account or, with None, as any has."""
    if payer is None:
        return max(readings(account).values(), key=lambda one: one["at"], default=None)
    return readings(account).get(payer)


def put_reading(account: str, payer: str, reading: Quota) -> None:
    with database.Transaction():
        notebook.put(account, "quota", readings(account) | {payer: reading})


def pace(account: str) -> Pace:
    found: Pace | None = notebook.get(account, "pace")
    return found or {"started": 0, "answered": 0, "setback": None}


def update_pace(account: str, change: Callable[[Pace], Pace]) -> None:
    with database.Transaction():
        notebook.put(account, "pace", change(pace(account)))
