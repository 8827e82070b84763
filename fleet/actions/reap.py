"""End an unattended turn, or a process that fleet started and no person has touched."""

import time
from contextlib import suppress

from fleet import Json
from fleet.actions import act as acts
from fleet.actions import end
from fleet.actions.act import Act, Outcome
from fleet.actions.keyboard import Keyboard
from fleet.agents.claude import conversation, screen
from fleet.night import endings, jobs, ledger, queue, runs, situation
from fleet.store import database as store
from fleet.system.errors import FleetError
from fleet.terminals.base import Unreachable

NOTHING = Outcome(None, "")


def touched(act: Act) -> bool:
    """Whether a person has attached to its pane, or left something in its box."""
    with suppress(Unreachable), act.pane() as pane:
        return pane.visited() or screen.stashed(pane.read()) or Keyboard(act, pane).has_draft()
    return False


def halt(act: Act, run: Json) -> str | None:
    """End the turn or, where Esc cannot and the process is fleet's own, that."""
    try:
        return end.stop(act, clear=True).via
    except FleetError:
        if not situation.busy(act.look()) or not endings.own(run, act.session) or touched(act):
            raise
    end.terminate(act)
    return "signal"


def pause(act: Act, run: Json, why: str, until: float) -> Outcome:
    """The job comes first, so that a sweep which is killed in between loses no work."""
    due, job = until + act.settings["resume.buffer"], None
    with store.Transaction():
        if not any(one["text"] is None for one in queue.in_line(queue.of([act.id]))):
            about = {"by": "auto", "cause": "reserve", "branch": act.session["branch"]}
            job = queue.add(jobs.new(act.id, due, time.time(), f"paused, as {why}", **about))
    try:
        via = halt(act, run)
    except FleetError:
        if job:
            queue.change(job, jobs.close(job, "finished", "it could not be paused", time.time()))
        raise
    ledger.write(act.id, conversation.whole(act.session)["last_reply"])
    runs.finish(act.id, f"fleet paused it, as {why}")
    return Outcome(via, f"paused, as {why}")


def once(act: Act) -> Outcome:
    run = runs.unattended(act.id) if act.dry_run else runs.catch_up(act.seen)
    if not run:
        return NOTHING
    decision = endings.decide(act.session, run, act.settings, time.time())
    if not decision and not act.dry_run and (held := endings.crossed(act.session, run, act.settings)):
        return pause(act, run, *held)
    if not decision:
        return NOTHING
    what, why = decision
    if act.dry_run:
        return Outcome(None, f"would {what} it: {why}")
    if what == "stop":
        via = halt(act, run)
    elif touched(act):
        runs.update(act.id, own=None)
        return NOTHING
    else:
        via = "signal"
        end.terminate(act)
    done = f"fleet {'stopped its turn' if what == 'stop' else 'closed its process'}, as {why}"
    runs.finish(act.id, f"{run['why']}; {done}" if run["finished"] else done)
    return Outcome(via, done)


def reap(settings: Json, session: str, dry_run: bool) -> list[Json]:
    outcome = acts.perform(Act(settings, {"id": session}, "auto", dry_run), once, patience=5)
    return [] if outcome is NOTHING else [acts.report(session, "reap", outcome, "auto", dry_run)]
