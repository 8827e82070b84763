"""End an unattended turn, or a process that fleet started and no person has touched."""

import time
from contextlib import suppress

from fleet.actions import end, notify
from fleet.actions.act import Act, perform
from fleet.actions.keyboard import Sight
from fleet.actions.results import Outcome, report
from fleet.agents.claude import conversation, prompts, screen, timers
from fleet.model.event import Result
from fleet.model.job import JobStatus
from fleet.model.quota import Reserve
from fleet.model.rules import busy, changes, line, news, resumes
from fleet.model.rules import runs as rules
from fleet.model.run import Cutoff, Run
from fleet.model.settings import Settings
from fleet.night import attendance, ledger, queue, quota, runs
from fleet.store import jobs
from fleet.store import runs as stored
from fleet.system.errors import FleetError
from fleet.terminals.base import Unreachable


def touched(act: Act) -> bool:
    """Whether a person has attached to its pane, or left something in its box."""
    with suppress(Unreachable), act.pane() as pane:
        sight = Sight.of(pane)
        return pane.visited() or screen.stashed(sight.screen) or bool(sight.draft)
    return False


def halt(act: Act, run: Run) -> str | None:
    """End the turn or, where Esc cannot and the process is fleet's own, that. Returns the way that it took."""
    try:
        return end.stop(act, clear=True).via
    except FleetError:
        if not busy.is_busy(act.look()) or not rules.owns_process(run, act.session) or touched(act):
            raise
    return end.terminate(act, act.known_process())


def close_unanswered(act: Act, status: JobStatus, reason: str) -> None:
    """The job whose turn fleet has ended before any reply."""
    for job in jobs.of(act.id):
        if job["status"] == "running" and job["sent"] and act.facts["transcript"]["replied"] < job["sent"]["at"]:
            queue.change(job, changes.close(job, status, reason, time.time()))


def pause(act: Act, run: Run, reserve: Reserve) -> Outcome:
    """The resume comes first, so that a sweep which is killed in between loses no work."""
    resume = None
    if not any(job["status"] == "pending" and line.continues(job) for job in act.facts["jobs"]):
        resume = jobs.add(resumes.for_pause(act.facts, reserve, act.settings, time.time()))
    try:
        via = halt(act, run)
    except FleetError:
        if resume:
            queue.change(resume, changes.close(resume, "finished", "it could not be paused", time.time()))
        raise
    if resume and (prompt := end.withdrawn_prompt(act)):  # the conversation no longer has it to continue
        queue.change(resume, {**resume, "text": prompts.prepare(prompt)})
    close_unanswered(act, "finished", "it was paused, and a resume takes its place")
    ledger.write(act.id, conversation.whole(act.session)["last_reply"])
    runs.finish(act.id, run, f"fleet paused it, as {reserve['reason']}")
    return Outcome(via, f"paused, as {reserve['reason']}")


def cut_off(act: Act, run: Run, cutoff: Cutoff) -> Outcome | None:
    if cutoff["deed"] == "close" and timers.any_pending(act.session["transcript"] or "", time.time()):
        return None
    if act.dry_run:
        return Outcome(None, f"would {cutoff['deed']} it: {cutoff['why']}")
    if cutoff["deed"] == "stop":
        via, done = halt(act, run), f"fleet stopped its turn, as {cutoff['why']}"
    elif touched(act):
        stored.update(act.id, lambda now: {**now, "own": None})
        return None
    else:
        via, done = end.terminate(act, act.known_process()), f"fleet closed its process, as {cutoff['why']}"
    close_unanswered(act, "failed", done)
    runs.finish(act.id, run, f"{run['why']}; {done}" if run["finished"] else done)
    if not run["finished"]:
        notify.once(act.settings, act.id, act.session["name"], news.of_ending(run, done), f"fleet-handoff {run['cwd']}")
    return Outcome(via, done)


def crossed_reserve(act: Act, run: Run) -> Reserve | None:
    if act.dry_run or not rules.can_be_paused(act.facts):
        return None
    obstacle = quota.obstacle(act.facts, act.settings, run["latest"])
    if obstacle and obstacle["kind"] == "reserve" and (until := obstacle["until"]):
        return {"reason": obstacle["reason"], "until": until}
    return None


def apply(settings: Settings, session: str, dry_run: bool) -> Result | None:
    act, reserve = Act(settings, session, "auto", dry_run), None
    act.look()
    if run := rules.unattended(act.facts):
        reserve = crossed_reserve(act, run)  # which takes a model call, and so not the session's lock

    def locked(act: Act) -> Outcome | None:
        if not dry_run:
            attendance.catch_up(act)
        run, cutoff = rules.unattended(act.facts), rules.cutoff(act.facts, settings, time.time())
        if run and cutoff:
            return cut_off(act, run, cutoff)
        return pause(act, run, reserve) if run and reserve and rules.can_be_paused(act.facts) else None

    if not reserve and not rules.cutoff(act.facts, settings, time.time()):
        return None
    outcome = perform(act, locked, patience=5)
    return None if outcome is None else report(session, "reap", outcome, "auto", dry_run)
