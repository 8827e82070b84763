"""fleet-drive: have the dispatcher send a session's next cycle now."""

import time

from fleet.actions.act import Act
from fleet.actions.results import Outcome
from fleet.model.job import Job
from fleet.model.rules import goals as rules
from fleet.model.rules import line
from fleet.night import awake, presence, queue, sleeper
from fleet.night.dispatch import Dispatcher, queue_wanted
from fleet.store import jobs, machine
from fleet.system.errors import FleetError


def waiting_cycle(act: Act) -> Job | None:
    goal = act.facts["notes"]["goal"]
    turn = goal["verdict"]["turn"] if goal and goal["verdict"] else None
    return next((job for job in line.in_line(act.facts["jobs"]) if turn and job["turn"] == turn), None)


def drive(act: Act) -> Outcome:
    if not act.dry_run and presence.catch_up(act.facts):
        act.look()
    goal, again = act.session["goal"], act.command("goal", "--drive")
    why = rules.why_no_cycle(act.facts, act.settings)
    if why or not goal:
        raise FleetError(why or "it has no goal", again if goal and not goal["drive"] else None)
    if act.dry_run:
        return Outcome(None, f"would start cycle {goal['cycles'] + 1} of {goal['max_cycles']}")
    queue_wanted(act)
    cycle = waiting_cycle(act)
    if not cycle:
        raise FleetError("this verdict's cycle was cancelled, or has failed", again)
    if not cycle["hold"]:  # asked for now, it is not late
        queue.change(cycle, {**cycle, "waited": max(cycle["waited"], time.time())})
        act.look()
    dispatcher = Dispatcher(act.settings, machine.last_sweep(), sweep=False)
    dispatcher.advance(act)
    sleeper.call(act.settings, act.id)
    awake.keep(act.settings)
    cycle = jobs.get(cycle["number"])
    if cycle["status"] != "running":
        raise FleetError(cycle["reason"], act.command("schedule", "--at", "now") if cycle["hold"] else "fleet-jobs")
    sent = dispatcher.results[-1]
    if not sent["ok"]:
        raise FleetError(sent["detail"], sent["hint"])
    return Outcome(sent["via"], sent["detail"])
