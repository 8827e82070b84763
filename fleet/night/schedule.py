"""fleet-schedule: queue a resume or a prompt, release a held job, or cancel them."""

import time
from contextlib import suppress

from fleet.actions import end, send, start
from fleet.actions.act import Act
from fleet.actions.results import Outcome
from fleet.agents.claude import NAME
from fleet.git import checkouts
from fleet.model.job import Job
from fleet.model.remote import ScheduleOrder, When
from fleet.model.rules import changes, line, resumes
from fleet.model.rules import quota as quota_rules
from fleet.night import awake, queue, quota, sleeper
from fleet.night.dispatch import queue_wanted
from fleet.sessions import scan
from fleet.store import database, jobs, machine
from fleet.system import times
from fleet.system.errors import FleetError
from fleet.system.text import counted


def known_reset(act: Act, may_read: bool, now: float) -> float | None:
    """Another session on the account may know when its limit ends. Else the quota reading has its window."""
    others = [one for one in scan.recent(act.settings, hidden=True) if one["account"] == act.session["account"]]
    resets = [
        times.epoch(one["failure"]["resets_at"]) for one in others if one["failure"] and one["failure"]["resets_at"]
    ]
    if coming := [reset for reset in resets if reset > now]:
        return min(coming)
    reading = quota.last_reading(act.facts)
    if may_read:
        with suppress(FleetError):
            reading = quota.read_for(act.facts, act.settings)
    return quota_rules.next_reset(reading, now) if reading else None


def due_time(act: Act, at: When | None, now: float) -> float:
    if at is not None and at != "reset":
        return at
    failure = act.facts["failure"]
    if failure and (failure["resets_at"] or (failure["kind"] == "transient" and at is None)):
        return max(now, changes.due_after(failure, act.settings, again=False))
    if reset := known_reset(act, may_read=at == "reset" and not act.dry_run, now=now):
        return reset + act.settings["resume.buffer"]
    since = failure["at"] if failure and failure["kind"] == "usage" else now
    return max(now, since + act.settings["resume.fallback"])


def make_reachable(act: Act, move: bool) -> str:
    """Returns what is to be said of its draft."""
    unreachable = act.unreachable() if act.session["process"] else None
    if not unreachable:
        return ""
    if not move:
        raise FleetError(f"a prompt could not be typed: {unreachable}", act.command("schedule", "--move", "-m", "TEXT"))
    command, draft = send.vacate(act)
    if not act.dry_run:
        start.reopen(act, command)
    return draft


def as_asked(act: Act, job: Job, order: ScheduleOrder, due: float, now: float) -> Job:
    cwd, failure = act.session["cwd"], act.facts["failure"]
    job = changes.ask_for(job, due, checkouts.branch(cwd) if cwd else None, now)
    if order["priority"] is not None:
        job["priority"] = order["priority"]
    if failure and line.continues(job):
        job = {**job, "cause": failure["kind"], "cut_at": failure["at"]}
    return job


def put_in_line(act: Act, order: ScheduleOrder, due: float, now: float) -> str:
    """Returns what it did."""
    if order["text"]:
        prompt: Job = {**changes.new(act.id, "prompt", due, now, ""), "text": order["text"]}
        jobs.add(as_asked(act, prompt, order, due, now))
        return "queued its prompt"
    waiting = line.in_line(jobs.of(act.id))
    if any(job["status"] == "running" for job in waiting):
        raise FleetError("a job of its is running", "fleet-jobs")
    meant = line.meant_by_time(waiting, due, now)
    if not meant:
        jobs.add(as_asked(act, changes.new(act.id, "resume", due, now, ""), order, due, now))
        return "queued its resume"
    for job in meant:
        queue.change(job, as_asked(act, job, order, due, now), "human")
    return f"{'released' if any(job['hold'] for job in meant) else 'moved'} its {meant[0]['kind']}"


def schedule(act: Act, order: ScheduleOrder) -> Outcome:
    goal = act.session["goal"]
    if goal and goal["halted"]:
        raise FleetError(f"its goal is halted: {goal['halted']}", act.command("goal", "--clear"))
    draft = make_reachable(act, order["move"]) if order["text"] else ""
    due, now = due_time(act, order["at"], time.time()), time.time()
    when = f"due at {times.clock(due, now)}" if due > now else "due now"
    if act.dry_run:
        return Outcome(None, f"would queue a {'prompt' if order['text'] else 'resume'}, {when}")
    with database.Transaction():
        done = put_in_line(act, order, due, now)
    sleeper.call(act.settings, act.id)
    awake.keep(act.settings)
    if machine.scheduler():
        return Outcome(None, f"{done}, {when}{draft}")
    return Outcome(None, f"{done}, {when}. No scheduler is installed, so it may not go out{draft}", "fleet-install")


def cancel(act: Act) -> Outcome:
    if act.dry_run:
        return Outcome(None, f"would cancel {counted(len(line.in_line(act.facts['jobs'])), 'job')}")
    queue_wanted(act)  # or the next sweep would queue it
    done = f"cancelled {counted(queue.cancel(act.id, 'you cancelled it', time.time(), prompts_too=True), 'job')}"
    if end.disarm(act):
        return Outcome(None, f"{done}, and {NAME}'s auto-continue")
    if resumes.auto_continue_armed(act.facts):
        return Outcome(None, f"{done}; {NAME} may still continue by itself, unless you press Esc in it")
    return Outcome(None, done)
