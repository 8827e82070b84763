"""fleet-resume-due: find the resumes that the hook missed, and run what is due."""

import time
from collections.abc import Iterator

from fleet import Json
from fleet.night import jobs, machine, queue, situation
from fleet.sessions import scan
from fleet.store import database as store

LOOK_BACK = 8 * 86400  # a weekly limit can be that old when its reset comes


def note_forks(seen: dict[str, scan.Sighting]) -> None:
    """A fork that the person prompted has taken the work over. Only its transcript names the original."""
    from fleet.night import runs

    waiting = {job["id"]: job for job in queue.active() if job["text"] is None}
    for one in seen.values():
        if (job := waiting.get(one.summary.get("forked_from"))) and situation.prompted(one) > job["created"]:
            runs.person_did(job["id"], "you forked it")


def idle_job(job: Json, seen: scan.Sighting | None, settings: Json, now: float) -> bool:
    """Whether a job has nothing to do, which spares a sweep the session's lock and most imports."""
    if not seen or job["status"] != "pending":
        return False
    return jobs.advance(job, situation.of(seen, seen.notes.get("jobs", [])), settings, now) == (job, False)


def run(settings: Json, dry_run: bool = False) -> Iterator[Json]:
    last, this = store.get(store.OURS, "sweep"), machine.sweep_note()
    # Failures from before the last sweep were dealt with then.
    after = max(time.time() - LOOK_BACK, min(time.time() - scan.DAY, (last or {"at": 0})["at"]))
    seen = scan.sightings(settings, after, {job["id"] for job in queue.active()})
    if not dry_run:
        for one in seen.values():
            if job := situation.queue_resume(one, settings):
                one.notes.setdefault("jobs", []).append(job)
        note_forks(seen)
        store.put(store.OURS, "sweep", this)
    now, waiting = time.time(), queue.active()
    ordered = sorted(waiting, key=lambda job: (job["status"] != "running", -job["priority"], job["asked"], job["n"]))
    ids = [job["id"] for job in ordered if not idle_job(job, seen.get(job["id"]), settings, now)]
    if ids:
        from fleet.night.shift import Shift

        yield from Shift(settings, last, this, dry_run).run(list(dict.fromkeys(ids)))
    if not dry_run:
        working = any(one.record["unattended"] and situation.busy(one.record) for one in seen.values())
        just_sent = any((job["sent"] or 0) > now for job in queue.of(ids))
        machine.keep_awake(settings, working or just_sent)
