"""Jobs. Every change is conditional, so of two commands with the same idea one wins."""

from __future__ import annotations

import json

from fleet import TYPE_CHECKING
from fleet.store import database

if TYPE_CHECKING:
    from collections.abc import Collection

    from fleet.model.job import Job


def select(condition: str, *values: object) -> list[Job]:
    rows = database.run(f"SELECT value FROM jobs WHERE {condition} ORDER BY number", *values)
    return [database.decoded(value) for (value,) in rows]


def open_or_closed_after(when: float) -> list[Job]:
    return select("coalesce(json_extract(value, '$.closed') >= ?, 1)", when)


def active() -> list[Job]:
    return select("number IN (SELECT number FROM jobs INDEXED BY jobs_active WHERE status IN ('pending', 'running'))")


def running() -> list[Job]:
    return [job for job in active() if job["status"] == "running"]


def of(session: str) -> list[Job]:
    return select("session = ?", session)


def of_all(sessions: Collection[str]) -> list[Job]:
    return select("session IN (SELECT value FROM json_each(?))", json.dumps(list(sessions)))


def has_any(session: str) -> bool:
    return bool(database.run("SELECT 1 FROM jobs WHERE session = ? LIMIT 1", session))


def get(number: int) -> Job:
    return select("number = ?", number)[0]


def write(job: Job) -> None:
    database.run(
        "UPDATE jobs SET status = ?, value = ? WHERE number = ?", job["status"], json.dumps(job), job["number"]
    )


def add(job: Job) -> Job:
    """Returns it with its number."""
    with database.Transaction():
        job = {**job, "number": database.insert("INSERT INTO jobs (session) VALUES (?)", job["session"])}
        write(job)
    return job


def replace(old: Job, new: Job) -> bool:
    """False if it has changed since it was read."""
    with database.Transaction():
        if select("number = ?", old["number"]) != [old]:
            return False
        write(new)
    return True


def forget(session: str) -> None:
    """The words of jobs that have ended. The jobs stay, or a sweep would queue a cancelled resume again."""
    for job in of(session):
        write({**job, "text": job["text"] and "(forgotten)", "sent": None, "reason": "forgotten"})
