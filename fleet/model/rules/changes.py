"""Each change that a job can go through. `jobs.py` says when."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import line

if TYPE_CHECKING:
    from fleet.model.failure import Failure
    from fleet.model.job import Attempt, Job, JobKind, JobStatus, Tries, Wait
    from fleet.model.settings import Settings

CONTINUE = (
    "Continue the task that you were working on when you were cut off. Act: take the next concrete step, "
    "and do not plan again or repeat work that is complete. If nothing is left, say so and stop."
)
RESET_LAG = 60  # seconds for which a limit can outlast the reset that it named


def new(session: str, kind: JobKind, due: float, created: float, reason: str) -> Job:
    return {
        "number": 0,
        "session": session,
        "kind": kind,
        "status": "pending",
        "reason": reason,
        "text": None,
        "by": "auto",
        "priority": 0,
        "created": created,
        "asked": due,
        "due": due,
        "waited": 0,
        "closed": None,
        "branch": None,
        "cause": None,
        "cut_at": None,
        "turn": None,
        "attempts": 0,
        "tries": {"limits": 0, "outages": 0, "losses": 0},
        "wait": None,
        "hold": None,
        "sent": None,
    }


def close(job: Job, status: JobStatus, reason: str, at: float) -> Job:
    return {**job, "status": status, "reason": reason, "closed": at, "wait": None, "hold": None}


def hold(job: Job, reason: str, hint: str | None = None, lifts: bool = False) -> Job:
    return {**job, "reason": f"held: {reason}", "wait": None, "hold": {"reason": reason, "hint": hint, "lifts": lifts}}


def wait(job: Job, on: Wait, reason: str) -> Job:
    return {**job, "reason": reason, "wait": on, "hold": None}


def postpone(job: Job, due: float, reason: str) -> Job:
    return {**job, "status": "pending", "due": due, "reason": reason, "wait": None, "hold": None}


def ask_for(job: Job, due: float, branch: str | None, now: float) -> Job:
    """The person sets its time. That releases a hold, and starts its counts afresh."""
    tries: Tries = {"limits": 0, "outages": 0, "losses": 0}
    job = postpone(job, due, "waits for its time")
    return {**job, "by": "human", "created": now, "branch": branch, "attempts": 0, "tries": tries}


def start(job: Job, attempt: Attempt) -> Job:
    if line.is_scheduled_prompt(job):  # if it has to be continued, only what the person does from now on cancels that
        job = {**job, "created": attempt["at"]}
    job = {**job, "status": "running", "reason": "sent, and waits for a reply", "wait": None, "hold": None}
    return {**job, "sent": attempt, "attempts": job["attempts"] + 1}


def due_after(failure: Failure, settings: Settings, again: bool) -> float:
    """When to go on after a failure. `again` says that the same work has met one before."""
    if failure["kind"] != "usage":
        return failure["at"] + settings["resume.transient_after"]
    reset = failure["resets_at"]
    if reset and not again:
        return reset + settings["resume.buffer"]
    if reset and reset > failure["at"] - RESET_LAG:
        return max(reset, failure["at"] + 1) + settings["resume.buffer"]
    return failure["at"] + (settings["resume.retry_after"] if again else settings["resume.fallback"])


def awaited_after(failure: Failure) -> str:
    if failure["kind"] != "usage":
        return "waits for the API to recover"
    if failure["resets_at"]:
        return "waits for the limit to reset"
    return "waits for the limit to reset, at a time that is not known"


def sit_out(job: Job, failure: Failure, settings: Settings, now: float) -> Job:
    """Put it off until a failure is over. A fatal one never is."""
    job = {**job, "cause": failure["kind"], "cut_at": failure["at"]}
    if failure["kind"] == "fatal":
        return close(job, "failed", failure["message"], now)
    return postpone(job, due_after(failure, settings, again=True), awaited_after(failure))


def give_up(job: Job, tries: int, why: str, now: float) -> Job:
    return close(job, "failed", f"gave up after {tries} attempts: {why}", now)


def after_failure(job: Job, failure: Failure, settings: Settings, now: float) -> Job:
    """An attempt met a failure, which uses a try of that kind."""
    tries = job["tries"].copy()
    if failure["kind"] == "usage":
        tries["limits"] += 1
        used, ceiling = tries["limits"], settings["resume.max_attempts"]
    else:
        tries["outages"] += 1
        used, ceiling = tries["outages"], settings["resume.transient_attempts"]
    job = sit_out({**job, "tries": tries}, failure, settings, now)
    if job["status"] == "pending" and used >= ceiling:
        return give_up(job, used, failure["message"], now)
    return job


def after_loss(job: Job, why: str, settings: Settings, now: float) -> Job:
    """An attempt got neither a reply nor a failure."""
    losses = job["tries"]["losses"] + 1
    job = {**job, "tries": {**job["tries"], "losses": losses}}
    if losses >= settings["resume.max_attempts"]:
        return give_up(job, losses, why, now)
    return postpone(job, min(job["due"], now), why)
