"""Unattended runs and their ledgers. A session has one of each."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.store import database, notebook

if TYPE_CHECKING:
    from collections.abc import Callable

    from fleet.model.run import Ledger, Run
    from fleet.system.process_id import ProcessId


REMEMBERED = 7 * 86400  # seconds, after which a run is retired


def get(session: str) -> Run | None:
    found: Run | None = notebook.get(session, "run")
    return found


def unattended(session: str) -> Run | None:
    run = get(session)
    return run if run and not run["back"] else None


def put(session: str, run: Run) -> None:
    notebook.put(session, "run", run)


def update(session: str, change: Callable[[Run], Run]) -> None:
    with database.Transaction():
        if run := get(session):
            put(session, change(run))


def note_opened(session: str, process: ProcessId | None) -> None:
    """If fleet was reopening the session for a job, this process is its own."""
    update(session, lambda run: {**run, "opening": False, "own": process} if run["opening"] else run)


def every() -> dict[str, Run]:
    return notebook.every("run")


def every_unattended() -> dict[str, Run]:
    return notebook.every("run", "json_extract(value, '$.back') IS NULL")


def every_unreported() -> dict[str, Run]:
    """Those of the last week that no person has come back to or been told of."""
    recent = f"json_extract(value, '$.latest') > {time.time() - REMEMBERED}"
    return notebook.every("run", f"NOT json_extract(value, '$.reported') AND {recent}")


def retire(session: str, run: Run) -> None:
    """Put a run where only the report and fleet-handoff look."""
    with database.Transaction():
        notebook.put(session, "past_run", run)
        notebook.put(session, "run", None)


def retired(session: str) -> Run | None:
    found: Run | None = notebook.get(session, "past_run")
    return found


def every_retired() -> dict[str, Run]:
    return notebook.every("past_run")


def ledger(session: str) -> Ledger | None:
    found: Ledger | None = notebook.get(session, "ledger")
    return found


def put_ledger(session: str, ledger: Ledger | None) -> None:
    notebook.put(session, "ledger", ledger)
