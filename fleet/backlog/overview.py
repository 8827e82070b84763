"""The tasks of every machine, for the table and the picker. A fleet without a backlog loads none of it."""

from __future__ import annotations

import os
import time

from fleet import TYPE_CHECKING
from fleet.sessions import everywhere
from fleet.system import paths, times

if TYPE_CHECKING:
    from collections.abc import Iterator

    from fleet.model.settings import Settings
    from fleet.model.task import TaskRecord


def here(settings: Settings, since: float) -> list[TaskRecord]:
    if os.path.exists(paths.store_file()):
        from fleet.sessions import stored  # noqa: PLC0415 - 3 ms, for sqlite3
        from fleet.store import tasks  # noqa: PLC0415

        with stored.Tolerant():
            if found := tasks.unfinished(time.time() - since):
                from fleet.backlog import listing  # noqa: PLC0415 - 20 ms, for subprocess

                return listing.of(found, settings)
    return []


def on_hosts(settings: Settings, since: float) -> Iterator[TaskRecord]:
    found = everywhere.ask(settings, "tasks", {"tasks": [], "since": since}, quiet=True)
    return (record for record in found if "task" in record)


def recent_tasks(settings: Settings, with_finished: bool) -> list[TaskRecord]:
    since = times.DAY if with_finished else 0
    remote = on_hosts(settings, since)
    return [*here(settings, since), *remote]
