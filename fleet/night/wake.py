"""Start the backlog's step: after an event that concerns a task, or when its agenda says so."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.store import database, tasks

if TYPE_CHECKING:
    from fleet.model.settings import Settings


def backlog(sweep: bool = False) -> None:
    from fleet.actions import steps  # noqa: PLC0415 - 11 ms, for subprocess

    steps.start("backlog", "sweep" if sweep else "event")


def backlog_for(session: str) -> None:
    if tasks.of_sessions([session]):
        backlog()


def backlog_if_due(settings: Settings) -> None:
    """For a sweep."""
    if agenda := tasks.agenda():
        from fleet.model.rules import tasks as rules  # noqa: PLC0415 - 1 ms

        if rules.needs_look(agenda, settings, time.time()):
            backlog(sweep=True)


def backlog_on_time() -> None:
    """For a sleeper, which then has no more to do for it."""
    with database.Transaction():
        if agenda := tasks.agenda():
            tasks.put_agenda({**agenda, "at": None, "every_sweep": True, "at_work": True})
    backlog()
