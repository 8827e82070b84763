"""A job's life, as pure functions of the job, its session's situation, the settings and the time.

    pending -> running -> finished
       ^---------'  `---> failed        and from either: cancelled

A job is a prompt due to a session, and a resume is the job without a text of its own. A held job is a
pending one that only the person can release.
"""

from fleet import Json
from fleet.system import times

ACTIVE = ("pending", "running")
CONTINUE = (
    "Continue the task that you were working on when you were cut off. Act: take the next concrete step, "
    "and do not plan again or repeat work that is complete. If nothing is left, say so and stop."
)
RECEIPT_GRACE = 15  # seconds after which a prompt that has not shown in an idle session never will


def new(session: str, due: float, now: float, reason: str, **more: object) -> Json:
    job: Json = dict.fromkeys(("text", "cause", "failed_at", "branch", "held", "sent", "closed"))
    job |= {"id": session, "status": "pending", "due": due, "created": now, "attempts": 0, "priority": 0}
    job["asked"] = due  # its place in line, which no delay changes
    return job | {"kind": "prompt" if more.get("text") else "resume", "by": "human", "reason": reason} | more


def due_after(failure: Json, settings: Json, retry: bool = False) -> tuple[float, str]:
    """When to go on after a failure `{kind, at, resets_at}`, and why then."""
    if failure["kind"] != "usage":
        return failure["at"] + settings["resume.transient_after"], "waits for the API to recover"
    if failure["resets_at"] and (not retry or failure["resets_at"] > failure["at"] - 60):  # a reset can lag a little
        reset = max(failure["resets_at"], failure["at"] + 1) if retry else failure["resets_at"]
        return reset + settings["resume.buffer"], "waits for the limit to reset"
    wait = settings["resume.retry_after" if retry else "resume.fallback"]
    return failure["at"] + wait, "waits for the limit to reset, at a time that is not known"


def close(job: Json, status: str, reason: str, at: float) -> Json:
    return job | {"status": status, "reason": reason, "closed": at, "held": None}


def hold(job: Json, reason: str) -> Json:
    return job | {"held": reason, "reason": f"held: {reason}"}


def start(job: Json, now: float, offset: int, said: str) -> Json:
    """`offset` is where in the transcript the prompt `said` will show."""
    sent = {"sent": now, "offset": offset, "said": said, "attempts": job["attempts"] + 1}
    # If a prompt has to be continued, only what the person does from now on cancels that.
    sent |= {"created": now} if job["text"] else {}
    return job | sent | {"status": "running", "reason": "sent, and waits for a reply"}


def retry(job: Json, failure: Json, settings: Json, now: float, delivered: bool = True) -> Json:
    """After an attempt that failed. A prompt that is in the conversation is continued, not repeated."""
    job = job | {"failed_at": failure["at"], "cause": failure["kind"], "text": None if delivered else job["text"]}
    ceiling = settings["resume.max_attempts" if failure["kind"] == "usage" else "resume.transient_attempts"]
    if failure["kind"] == "fatal":
        return close(job, "failed", failure["message"], now)
    if job["attempts"] >= ceiling:
        return close(job, "failed", f"gave up after {job['attempts']} attempts: {failure['message']}", now)
    due, reason = due_after(failure, settings, retry=True)
    return job | {"status": "pending", "due": due, "reason": reason}


def while_running(job: Json, now_is: Json, settings: Json, now: float) -> Json:
    """Only called under the session's lock, so whoever sent the prompt is through, or dead."""
    failure, quiet = now_is["failure"], not now_is["busy"]
    if not now_is["received"]:
        lost = not now_is["alive"] or (quiet and abs(now - max(job["sent"], now_is["changed"])) > RECEIPT_GRACE)
        again = "its prompt did not arrive"
    elif now_is["answered"]:
        return close(job, "finished", "resumed" if job["text"] is None else "answered", now)
    elif failure and now_is["failed_since"]:
        return retry(job, failure, settings, now)
    elif quiet and now_is["alive"] and job.get("woken") and now_is["person"][0] < job["sent"]:
        return close(job, "failed", "Claude Code takes no more wake-ups until you type a prompt", now)
    elif quiet and now_is["alive"]:
        return close(job, "cancelled", "its turn was stopped before any reply", now)
    else:
        lost, again = not now_is["alive"], "its process ended before any reply"
    if not lost:
        return job
    if job["attempts"] >= settings["resume.max_attempts"]:
        return close(job, "failed", f"gave up after {job['attempts']} attempts: {again}", now)
    text = None if now_is["received"] else job["text"]
    return job | {"status": "pending", "due": min(job["due"], now), "reason": again, "text": text}


def while_pending(job: Json, now_is: Json, settings: Json, now: float) -> tuple[Json, bool]:
    failure, resume = now_is["failure"], job["text"] is None
    if resume and job["failed_at"] and now_is["replied"] > job["failed_at"]:
        return close(job, "finished", "it went on by itself", now), False
    if resume and failure and failure["at"] > (job["failed_at"] or job["created"]):
        held, job = job["held"], retry(job, failure, settings, now)
        job = hold(job, held) if held and job["status"] == "pending" else job
    if job["status"] != "pending" or job["held"]:
        return job, False
    if job["by"] == "auto" and job["cause"] == "usage" and now_is["sat_out"] >= settings["resume.max_unattended"]:
        return hold(job, f"it has sat out {now_is['sat_out']} limits since your last prompt"), False
    if now < job["due"]:
        return job, False
    if waits := now_is["waits"] or (now_is["busy"] and "waits for the running turn to end"):
        return job | {"reason": waits, "waited": now - now % 600}, False
    if (late := now - max(job["due"], job.get("waited", 0))) > settings["resume.max_late"]:
        return hold(job, f"it is {times.span(late)} late, as {now_is['late_because']}"), False
    if now_is["branch"] and job["branch"] and now_is["branch"] not in (job["branch"], now_is["own_branch"]):
        return hold(job, f"its directory has changed from the branch {job['branch']} to {now_is['branch']}"), False
    return job, True


def advance(job: Json, now_is: Json, settings: Json, now: float) -> tuple[Json, bool]:
    """The job as it should be now, and whether to send it. `now_is` comes from `situation.of`."""
    if job["status"] == "running":
        job = while_running(job, now_is, settings, now)
    if job["status"] != "pending":
        return job, False
    at, what = now_is["person"]
    # A prompt that the person scheduled is theirs, and their other doings do not take it back.
    if job["text"] is None and at > job["created"]:
        return close(job, "cancelled", what, at), False
    if now_is["halted"]:
        return close(job, "cancelled", f"its goal is halted: {now_is['halted']}", now), False
    return while_pending(job, now_is, settings, now)


def wanted(earlier: list[Json], now_is: Json, installed: float | None, settings: Json) -> bool:
    """Whether the session's failure calls for a new resume, given its jobs so far."""
    failure = now_is["failure"]
    if not (failure and installed and settings["resume.auto"]):
        return False
    if failure["kind"] == "fatal" or failure["at"] < installed or failure["scripted"]:
        return False
    for job in earlier:
        if job["status"] in ACTIVE:
            covered = job["text"] is None or job["status"] == "running"
        elif job["status"] == "finished" or job["text"]:
            covered = (job["failed_at"] or 0) >= failure["at"]
        else:  # a resume that was cancelled or given up stays so until the session gets further
            moved_on = max(now_is["replied"], now_is["prompted"]) >= job["closed"] - 1
            covered = (job["failed_at"] or 0) >= failure["at"] or not moved_on
        if covered:
            return False
    return True


def record(job: Json) -> Json:
    """A job as commands print it."""
    fields = {name: job[name] for name in ("id", "status", "due", "attempts", "reason", "kind", "priority")}
    text = job["text"] and job["text"][:500]
    return fields | {"due": times.iso(job["due"]), "held": bool(job["held"]), "text": text}
