"""A session's jobs, and the order that they go in."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.system import times

if TYPE_CHECKING:
    from fleet.model.job import Job, JobRecord, JobStatus

ACTIVE: tuple[JobStatus, ...] = ("pending", "running")
SHOWN_TEXT = 500  # characters


def continues(job: Job) -> bool:
    """Whether it takes up work that was cut off."""
    return job["text"] is None or job["kind"] == "resume"


def is_scheduled_prompt(job: Job) -> bool:
    """The person's own words, still unsent. Their other doings do not take those back."""
    return job["kind"] == "prompt" and job["text"] is not None


def gives_way(job: Job) -> bool:
    """Whether a sign of the person cancels it. A prompt of its own that is out may yet be answered."""
    return continues(job) or (job["kind"] == "cycle" and job["status"] == "pending")


def meant_by_time(waiting: list[Job], due: float, now: float) -> list[Job]:
    """The jobs that a person moves by giving a time and no prompt. With none, they mean a new resume."""
    meant = [job for job in waiting if job["hold"] or not is_scheduled_prompt(job)]
    return meant or [job for job in waiting if max(job["due"], due) <= now]


def in_line(jobs: list[Job]) -> list[Job]:
    """The active ones: first the one that is out, then work that was cut off, then by the times asked for."""
    active = [job for job in jobs if job["status"] in ACTIVE]
    return sorted(active, key=lambda job: (job["status"] != "running", not continues(job), job["asked"], job["number"]))


def by_urgency(jobs: list[Job]) -> list[Job]:
    """Across sessions. What became of a job that is out can spare the others a try."""
    return sorted(jobs, key=lambda job: (job["status"] != "running", -job["priority"], job["asked"], job["number"]))


def next_or_last(jobs: list[Job]) -> Job | None:
    if waiting := in_line(jobs):
        return waiting[0]
    return max(jobs, key=lambda job: (job["closed"], job["number"]), default=None)


def will_continue(jobs: list[Job]) -> bool:
    """Whether some job already answers for the newest turn."""
    return any(continues(job) or job["status"] == "running" for job in in_line(jobs))


def record(job: Job) -> JobRecord:
    return {
        "id": job["session"],
        "status": job["status"],
        "due": times.iso(job["due"]),
        "attempts": job["attempts"],
        "reason": job["reason"],
        "kind": job["kind"],
        "priority": job["priority"],
        "held": job["hold"] is not None,
        "text": job["text"] and job["text"][:SHOWN_TEXT],
    }
