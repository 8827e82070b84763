"""A conversation has moved to a new id, and all that the store has on it follows."""

from __future__ import annotations

import os
from contextlib import suppress

from fleet.store import database, goals, jobs, notebook, runs, tasks


def is_known(old: str, new: str) -> bool:
    return bool(notebook.get(new, "moved_from") == old)


def follow(old: str, new: str, output_tokens: int) -> None:
    """The new id counts its tokens from nothing, and has a new transcript."""
    with database.Transaction():
        if is_known(old, new):
            return
        goals.update(old, lambda goal: {**goal, "tokens": goal["tokens"] - output_tokens})
        runs.update(
            old,
            lambda run: {
                **run,
                "tokens": None if run["tokens"] is None else run["tokens"] - output_tokens,
                "holder": None,
                "own": None,
            },
        )
        for job in jobs.of(old):
            jobs.write({**job, "session": new, "sent": job["sent"] and {**job["sent"], "offset": 0}})
        for task in tasks.of_sessions([old]):
            tasks.put({**task, "session": new})
        of_the_process = "'starting', 'started', 'ended', 'waiter', 'glance'"
        database.run(f"DELETE FROM notebook WHERE subject = ? AND kind IN ({of_the_process})", old)
        database.run("UPDATE OR REPLACE notebook SET subject = ? WHERE subject = ?", new, old)
        database.run("UPDATE jobs SET session = ? WHERE session = ?", new, old)
        for table in "events", "intents":
            database.run(f"UPDATE {table} SET id = ? WHERE id = ?", new, old)
        notebook.put(new, "moved_from", old)
        with suppress(OSError):
            os.rename(goals.folder(old), goals.folder(new))
