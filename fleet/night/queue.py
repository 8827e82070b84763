"""Jobs in the store. Every change is conditional, so of two commands with the same idea one wins."""

import json

from fleet import TYPE_CHECKING, Json
from fleet.store import database as store

if TYPE_CHECKING:
    from collections.abc import Collection


def select(condition: str, *values: object) -> list[Json]:
    rows = store.run(f"SELECT n, job FROM jobs WHERE {condition} ORDER BY n", *values)
    return [json.loads(row["job"]) | {"n": row["n"]} for row in rows]


def active() -> list[Json]:
    return select("n IN (SELECT n FROM jobs INDEXED BY jobs_active WHERE status IN ('pending', 'running'))")


def of(ids: "Collection[str]") -> list[Json]:
    return select("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def in_line(jobs: list[Json]) -> list[Json]:
    """One session's active jobs in their order: work that was cut off, then prompts by the times asked for."""
    waiting = [job for job in jobs if job["status"] in ("pending", "running")]
    return sorted(
        waiting, key=lambda job: (job["status"] != "running", job["text"] is not None, job["asked"], job["n"])
    )


def add(job: Json) -> Json:
    return job | {"n": store.insert("jobs", id=job["id"], status=job["status"], job=json.dumps(job))}


def change(old: Json, new: Json, actor: str = "auto") -> bool:
    """Replace a job, unless it has changed since it was read. A new status or hold is an event."""
    if new == old:
        return True
    with store.Transaction():
        if select("n = ?", old["n"]) != [old]:
            return False
        store.run("UPDATE jobs SET status = ?, job = ? WHERE n = ?", new["status"], json.dumps(new), old["n"])
        if new["status"] != "running" and (new["status"], new["held"]) != (old["status"], old["held"]):
            fine = new["status"] != "failed" and not new["held"]
            store.log(old["id"], actor, "job", f"{new['status']}: {new['reason']}", fine)
    return True


def cancel(session: str, reason: str, at: float, prompts_too: bool = False) -> int:
    """The person's doing. Returns how many jobs it ended."""
    from fleet.night import jobs

    with store.Transaction():
        doomed = [job for job in in_line(of([session])) if prompts_too or job["text"] is None]
        return sum(change(job, jobs.close(job, "cancelled", reason, at), "human") for job in doomed)
