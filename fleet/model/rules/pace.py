"""When to look at a job again, and how the jobs of one account take turns."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import changes, line

if TYPE_CHECKING:
    from fleet.model.facts import Situation
    from fleet.model.failure import Failure
    from fleet.model.job import Job, Setback
    from fleet.model.machine import Sweep
    from fleet.model.settings import Settings

TRIAL = 300  # seconds for which a trial with no answer holds the others back
FOLLOWED = 60  # seconds for which a prompt that went out is watched for its reply
GLANCE = 0.25  # seconds between two looks meanwhile
GATHER = 1.5  # seconds in which one script's jobs count as due together, so that their priorities order them


def follows_failure(job: Job) -> bool:
    return job["cause"] in ("usage", "transient") and job["cut_at"] is not None


def trial_for(job: Job, situation: Situation, now: float) -> Job | None:
    """After a failure, one job tries the account. The others wait for its answer."""
    if not follows_failure(job) or situation["pace"]["answered"] > (job["cut_at"] or 0):
        return None
    account = situation["facts"]["session"]["account"]
    for other in situation["running"]:
        sent = other["sent"]
        if sent and sent["account"] == account and follows_failure(other) and abs(now - sent["at"]) < TRIAL:
            return other
    return None


def must_wait(job: Job, situation: Situation, settings: Settings, now: float) -> Job | None:
    """The job, waiting or put off, if it is not its account's turn."""
    session, setback = situation["facts"]["session"], situation["pace"]["setback"]
    if setback and job["due"] <= setback["at"] <= now < setback["due"] and setback["model"] in (None, session["model"]):
        return changes.postpone(job, setback["due"], setback["reason"])
    trial = trial_for(job, situation, now)
    if trial and trial["session"] != job["session"]:
        reason = f"waits for {trial['session'][:8]} to get an answer first"
        return changes.wait(job, {"on": "trial", "until": None}, reason)
    started = situation["pace"]["started"]
    if is_spaced(job, session["process"] is not None) and started <= now < started + settings["resume.spacing"]:
        until = started + settings["resume.spacing"]
        return changes.wait(job, {"on": "spacing", "until": until}, "waits for its turn to start")
    return None


def is_spaced(job: Job, alive: bool) -> bool:
    """A live session's next cycle adds no load, as its last turn has just ended. Nor does a task that takes a slot."""
    if line.continues(job):
        return True
    return not alive if job["kind"] == "cycle" else job["by"] == "human"


def setback(job: Job, failure: Failure, model: str | None, settings: Settings, now: float) -> Setback:
    return {
        "at": now,
        "due": changes.due_after(failure, settings, again=True),
        "reason": f"{changes.awaited_after(failure)}, as {job['session'][:8]} found",
        "model": model if failure["one_model"] else None,
    }


def next_look(job: Job, now: float) -> float | None:
    """When time alone may change a job's fate. None leaves it to an event, or to the next sweep."""
    sent, wait = job["sent"], job["wait"]
    if job["status"] == "running":
        followed = TRIAL if follows_failure(job) else FOLLOWED
        return now if sent and abs(now - sent["at"]) < followed else None
    if job["status"] != "pending" or job["hold"]:
        return None
    if not wait or job["due"] > now:
        return max(job["due"], job["created"] + GATHER) if job["by"] == "human" else job["due"]
    if wait["on"] == "sweep":  # or for any other step that has the login
        return job["due"]
    return now if wait["on"] == "trial" else wait["until"]


def sweep_minutes(settings: Settings) -> int:
    """What every scheduler can do of `sweep.every`."""
    return min(30, max(1, round(settings["sweep.every"] / 60)))


def sleeper_seconds(settings: Settings) -> int:
    """How far ahead a sleeper looks: to the next sweep, which may be a little late."""
    return 60 * sweep_minutes(settings) + 30


def late_because(last: Sweep | None, this: Sweep) -> str:
    """Why no sweep came between two."""
    if last and this["boot"] > last["at"] and this["boot"] - last["boot"] > 60:
        return "the machine was off"
    if last and (this["at"] - last["at"]) - (this["awake"] - last["awake"]) > 60:
        return "the machine slept"
    return "the sweep did not run"
