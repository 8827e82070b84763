"""End an unattended turn, or a process that fleet started and no person has touched."""

import time
from contextlib import suppress

from fleet import Json
from fleet.actions import act as acts
from fleet.actions import end
from fleet.actions.act import Act, Outcome
from fleet.actions.keyboard import Keyboard
from fleet.claude import screen
from fleet.night import reap as rules
from fleet.night import runs
from fleet.terminals.base import Unreachable

NOTHING = Outcome(None, "")


def touched(act: Act) -> bool:
    """Whether a person has attached to its pane, or left something in its box."""
    with suppress(Unreachable), act.pane() as pane:
        return pane.visited() or screen.stashed(pane.read()) or Keyboard(act, pane).has_draft()
    return False


def once(act: Act) -> Outcome:
    run = runs.unattended(act.id) if act.dry_run else runs.catch_up(act.seen)
    if not run or not (decision := rules.decide(act.session, run, act.settings, time.time())):
        return NOTHING
    what, why = decision
    if act.dry_run:
        return Outcome(None, f"would {what} it: {why}")
    if what == "stop" and rules.own(run, act.session) and act.unreachable():
        what = "close"
    if what == "stop":
        via = end.stop(act, clear=True).via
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
