"""fleet-drive: have the dispatcher send a session's next cycle now."""

import time

from fleet.actions.act import Act
from fleet.actions.results import Outcome
from fleet.model.job import Job
from fleet.model.rules import goals as rules
from fleet.model.rules import line
from fleet.night import awake, presence, queue, sleeper
from fleet.night.dispatch import Dispatcher, queue_wanted
from fleet.store import machine, notes
from fleet.system.errors import FleetError


def last_cycle(act: Act) -> Job | None:
    """That of the newest verdict."""
    goal = act.facts["notes"]["goal"]
    turn = goal["verdict"]["turn"] if goal and goal["verdict"] else None
    return next((job for job in reversed(act.facts["jobs"]) if turn and job["turn"] == turn), None)


def is_unreported(act: Act, cycle: Job) -> bool:
    """A hook's step may send a cycle before a pipe gets to it. One fleet-drive reports each, whoever sent it."""
    return cycle["sent"] is not None and notes.claim_news(act.id, f"cycle:{cycle['number']}")


def send_cycle(act: Act) -> Outcome:
    dispatcher = Dispatcher(act.settings, machine.last_sweep(), sweep=False)
    dispatcher.settle(act)
    queue_wanted(act)
    cycle = last_cycle(act)
    if cycle and cycle["status"] == "pending" and not cycle["hold"]:  # asked for now, it is not late
        queue.change(cycle, {**cycle, "waited": max(cycle["waited"], time.time())})
        act.look()
    dispatcher.advance(act)
    sleeper.call(act.settings, act.id)
    awake.keep(act.settings)
    cycle = last_cycle(act)
    if not cycle or cycle["status"] not in line.ACTIVE:
        why = f"its cycle is {cycle['status']}: {cycle['reason']}" if cycle else "a job of its goes first"
        raise FleetError(why, act.command("goal", "--drive"))
    if not is_unreported(act, cycle):
        raise FleetError(cycle["reason"], act.command("schedule", "--at", "now") if cycle["hold"] else "fleet-jobs")
    sent = dispatcher.results[-1]
    if not sent["ok"]:
        raise FleetError(sent["detail"], sent["hint"])
    return Outcome(sent["via"], sent["detail"])


def drive(act: Act) -> Outcome:
    if not act.dry_run and presence.catch_up(act.facts):
        act.look()
    goal, cycle = act.session["goal"], last_cycle(act)
    if not goal:
        raise FleetError("it has no goal")
    which = f"cycle {goal['cycles'] + 1} of {goal['max_cycles']}"
    if goal["drive"] and cycle and not act.dry_run and is_unreported(act, cycle):
        return Outcome(None, f"{which} has started already")
    if why := rules.why_no_cycle(act.facts, act.settings):
        raise FleetError(why, None if goal["drive"] else act.command("goal", "--drive"))
    return Outcome(None, f"would start {which}") if act.dry_run else send_cycle(act)
