"""May this job go now? The one rule for every automatic prompt. docs/architecture.md has its picture."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import busy, changes, goals, line, pace
from fleet.system import times

if TYPE_CHECKING:
    from fleet.model.facts import Situation
    from fleet.model.job import Attempt, Cause, Decision, Job, Obstacle, Wait
    from fleet.model.settings import Settings

RECEIPT_GRACE = 15  # seconds after which a prompt that has not shown in an idle session never will
UNREAD = "its process took the prompt, but fleet does not find it in the transcript"
BLOCKED = "a hook blocked its prompt"


def decide(job: Job, situation: Situation, settings: Settings, now: float) -> Decision:
    """The first step that changes a job's fate decides it."""
    if job["status"] == "running" and job["sent"]:
        job = follow(job, job["sent"], situation, settings, now)
    if job["status"] == "pending":
        job = overtaken(job, situation, now) or failed_again(job, situation, settings, now) or job
    if job["status"] != "pending" or (job["hold"] and not job["hold"]["lifts"]):
        return decision(job)
    if reason := too_long_alone(job, situation, settings):
        return decision(changes.hold(job, reason))
    if now < job["due"]:
        return decision(job)
    if reason := too_late(job, situation, settings, now):
        return decision(changes.hold(job, reason))
    if halted := halt_of(situation):
        return decision(changes.hold(job, halted, f"fleet-goal {job['session'][:8]} --clear", lifts=True))
    if waiting := must_wait(job, situation, settings, now):
        return decision(waiting)
    if reason := in_doubt(job, situation):
        return decision(changes.hold(job, reason))
    if not situation["checked"]:
        return {"step": "check", "job": job}
    if obstacle := situation["obstacle"]:
        return decision(meet(job, obstacle, situation, settings, now))
    return {"step": "go", "job": job}


def decision(job: Job) -> Decision:
    if job["status"] not in line.ACTIVE:
        return {"step": "end", "job": job}
    return {"step": "hold" if job["hold"] else "wait", "job": job}


def follow(job: Job, sent: Attempt, situation: Situation, settings: Settings, now: float) -> Job:
    """What became of a prompt that went out. Whoever sent it is through, or dead, as the session is locked."""
    facts, receipt = situation["facts"], situation["receipt"]
    transcript, failure = facts["transcript"], facts["failure"]
    if not receipt:
        if never_arrived(sent, situation, now):
            holder = facts["holder"]
            if holder and holder["prompted"] > sent["at"] > transcript["prompted"]:
                return changes.hold({**job, "status": "pending", "sent": None}, UNREAD)
            return changes.after_loss({**job, "sent": None}, "its prompt did not arrive", settings, now)
        return job
    if receipt["how"] == "blocked":
        return changes.hold({**job, "status": "pending", "sent": None}, BLOCKED)
    if receipt["answer"] == "reply":
        return changes.close(job, "finished", "answered" if job["text"] else "resumed", now)
    arrived: Job = {**job, "text": None}
    if failure and receipt["answer"] == "failure":
        return changes.after_failure(arrived, failure, settings, now)
    # The receipt is read last, so it can be newer than the other facts.
    stale = receipt["at"] > transcript["active"] or facts["session"]["turn"] in ("ended", "failed")
    if busy.is_busy(facts["session"]) or (stale and abs(now - receipt["at"]) < RECEIPT_GRACE):
        return job
    cut_at = transcript["active"]
    if facts["session"]["process"] is None or busy.was_cut_off(facts):
        return changes.after_loss({**arrived, "cut_at": cut_at}, "its process ended before any reply", settings, now)
    person = situation["person"]
    if sent["woken"] and not (person and person["at"] > sent["at"]):
        return changes.close(job, "failed", "it takes no more wake-ups until you type a prompt", now)
    return changes.close({**job, "cut_at": cut_at}, "cancelled", "its turn was stopped before any reply", now)


def never_arrived(sent: Attempt, situation: Situation, now: float) -> bool:
    session, holder = situation["facts"]["session"], situation["facts"]["holder"]
    if session["process"] is None:
        return True
    quiet_since = max(sent["at"], holder["changed"] if holder else 0)
    return not busy.is_busy(session) and abs(now - quiet_since) > RECEIPT_GRACE


def halt_of(situation: Situation) -> str | None:
    goal = situation["facts"]["session"]["goal"]
    return f"its goal is halted: {goal['halted']}" if goal and goal["halted"] else None


def overtaken(job: Job, situation: Situation, now: float) -> Job | None:
    """The job, ended, if it has nothing left to do."""
    facts, person = situation["facts"], situation["person"]
    halted = halt_of(situation)
    if person and person["at"] > job["created"] and line.gives_way(job):
        return changes.close(job, "cancelled", person["what"], person["at"])
    if halted and not line.is_scheduled_prompt(job):
        return changes.close(job, "cancelled", halted, now)
    if line.continues(job):
        ended_first = job["cause"] == "reserve" and busy.finished_turn(facts) and not facts["unfinished"]
        if ended_first or (job["cut_at"] and facts["transcript"]["replied"] > job["cut_at"]):
            return changes.close(job, "finished", "it went on by itself", now)
    elif job["kind"] == "cycle" and (why := outdated(job, situation)):
        return changes.close(job, "cancelled", why, now)
    return None


def outdated(cycle: Job, situation: Situation) -> str | None:
    goal, shown = situation["facts"]["notes"]["goal"], situation["facts"]["session"]["goal"]
    if not goal or not shown:
        return "its goal was cleared"
    if not goal["drive"]:
        return f"its driving ended, as {goal['taken_over']}"
    verdict = goal["verdict"]
    if not verdict or verdict["turn"] != cycle["turn"] or not shown["current"] or goals.is_settled(shown):
        return "its verdict is no longer the newest"
    return "its goal has changed" if cycle["asked"] < goals.cycle_time(goal, verdict) else None


def failed_again(job: Job, situation: Situation, settings: Settings, now: float) -> Job | None:
    """The job, put off, if the session has failed anew without its help. That uses no try."""
    failure, hold = situation["facts"]["failure"], job["hold"]
    if not line.continues(job) or not failure or failure["at"] <= (job["cut_at"] or job["created"]):
        return None
    job = changes.sit_out(job, failure, settings, now)
    if hold and job["status"] == "pending":
        return changes.hold(job, hold["reason"], hold["hint"], hold["lifts"])
    return job


def too_long_alone(job: Job, situation: Situation, settings: Settings) -> str | None:
    """Ceilings on how often work is taken up again with no word from the person."""
    if job["by"] == "human":
        return None
    jobs, person = situation["facts"]["jobs"], situation["person"]
    words = [other["created"] for other in jobs if other["by"] == "human"]
    last_word = max([person["at"] if person else 0, *words])

    def count(cause: Cause) -> int:
        finished = [other for other in jobs if other["status"] == "finished" and other["cause"] == cause]
        return sum(other["created"] > last_word for other in finished)

    if job["cause"] == "usage" and count("usage") >= settings["resume.max_unattended"]:
        return f"it has sat out {count('usage')} limits since your last prompt"
    if job["cause"] == "lost" and count("lost") >= settings["resume.max_attempts"]:
        return f"it has lost its process {count('lost') + 1} times since your last prompt"
    return None


def too_late(job: Job, situation: Situation, settings: Settings, now: float) -> str | None:
    """A session that is still at work, or a job ahead, is a good reason to be late."""
    late = now - max(job["due"], job["waited"])
    if late <= settings["resume.max_late"] or in_the_way(job, situation):
        return None
    if job["hold"]:
        return f"it is {times.span(late)} late, as {job['hold']['reason']}"
    doubt = job["wait"] and job["wait"]["on"] in ("reading", "setting")
    return f"it is {times.span(late)} late, as {job['reason'] if doubt else situation['late_because']}"


def in_the_way(job: Job, situation: Situation) -> Job | None:
    """The job, waiting, if its own session is not free for it."""
    facts = situation["facts"]
    first = next(iter(line.in_line(facts["jobs"])), job)
    if first["number"] != job["number"]:
        return changes.wait(job, {"on": "line", "until": None}, f"waits for the {first['kind']} before it")
    if why := busy.why_busy(facts["session"]):
        return changes.wait(job, {"on": "session", "until": None}, why)
    return None


def must_wait(job: Job, situation: Situation, settings: Settings, now: float) -> Job | None:
    if waiting := in_the_way(job, situation) or pace.must_wait(job, situation, settings, now):
        # The time moves in steps, so that most looks at a waiting job write nothing.
        step = min(60, settings["resume.max_late"] / 2)
        return {**waiting, "waited": now} if now - job["waited"] > step else waiting
    has_consent = goals.has_consent(situation["facts"]["session"]["goal"], settings)
    if job["kind"] == "cycle" and not line.continues(job) and not has_consent:
        return changes.wait(job, {"on": "setting", "until": None}, "the setting drive.enabled is off")
    return None


def in_doubt(job: Job, situation: Situation) -> str | None:
    """Why the person might no longer want it."""
    session, branch = situation["facts"]["session"], situation["branch"]
    if branch and job["branch"] and branch not in (job["branch"], session["branch"]):
        return f"its directory has changed from the branch {job['branch']} to {branch}"
    unasked = job["by"] == "auto" and (job["kind"] == "cycle" or job["cause"] == "lost")
    run, goal = situation["facts"]["notes"]["run"], session["goal"]
    # A task's process can be killed before its hooks have run. fleet started it, and nobody has touched it.
    untouched = job["cause"] == "lost" and bool(goal and goal["task"] and run and run["own"])
    if unasked and not untouched and session["process"] is None and session["ended"] is None:
        return "its process has ended, and no hook saw whether you exited it"
    return None


def meet(job: Job, obstacle: Obstacle, situation: Situation, settings: Settings, now: float) -> Job:
    """A pending job, after what stood in its way."""
    reason, hint, until = obstacle["reason"], obstacle.get("hint"), obstacle.get("until")
    tried: Job = {**job, "attempts": job["attempts"] + 1}
    match obstacle["kind"]:
        case "reserve":
            return {**changes.wait(job, {"on": "reserve", "until": until}, reason), "waited": until or now}
        case "passing":
            return changes.wait(job, {"on": "session", "until": until}, reason)
        case "login" if not situation["sweep"]:
            left: Wait = {"on": "sweep", "until": None}
            known = job["hold"] or (job["wait"] and job["wait"]["on"] == "reading")
            return job if known else changes.wait(job, left, f"waits for a sweep, as {reason}")
        case "login" if situation["facts"]["session"]["process"] is None:
            return changes.hold(job, reason, hint, lifts=True)
        case "login" | "reading":
            return changes.wait(job, {"on": "reading", "until": until}, f"its quota cannot be read: {reason}")
        case "failure":
            return changes.after_failure(tried, obstacle["failure"], settings, now)
        case "unfit":
            return changes.hold(job, reason, hint, lifts=True)
        case "blocked":
            return changes.hold(tried, BLOCKED)
        case "hopeless":
            return changes.close(tried, "failed", reason, now)
