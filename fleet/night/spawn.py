"""fleet-spawn: a new session, with its goal. A driven one is unattended from its start."""

import os
import time
import uuid

from fleet.actions import send, spawn, start
from fleet.actions.act import Act, perform
from fleet.actions.results import Outcome, report
from fleet.goals import bind, wording
from fleet.model.event import Result
from fleet.model.remote import SpawnOrder
from fleet.model.settings import Settings
from fleet.night import awake, runs
from fleet.sessions import scan
from fleet.store import goals
from fleet.system import paths
from fleet.system.errors import FleetError


def set_goal(act: Act, order: SpawnOrder, cwd: str) -> None:
    terms = order["terms"]
    bind.put(act, terms, cwd, bind.new(act, terms["goal"], cwd))
    if terms.get("drive") and act.settings["drive.enabled"]:
        act.actor = "auto"  # so its first prompt is no sign of a person
        runs.begin(act.id, order["name"], cwd, {"at": time.time(), "why": "started with --drive"}, tokens=0)
        awake.keep(act.settings)


def give_up(act: Act, error: FleetError) -> None:
    """There is no session, and never will be."""
    goals.remove(act.id)
    runs.hand_back(act.id, {"kind": "ended", "at": time.time(), "what": f"it did not start: {error}"})


def start_session(act: Act, order: SpawnOrder, cwd: str) -> Outcome:
    terms, planned = order["terms"], spawn.plan(act, cwd, order)
    off = f"; {bind.SWITCH_IS_OFF}" if terms.get("drive") and not act.settings["drive.enabled"] else ""
    if act.dry_run:
        return Outcome(planned.via, f"would start a session in {paths.tilde(cwd)}{off}")
    text = wording.first_prompt(terms, order["text"]) if terms else order["text"]
    # The prompt has to wait if the id, or the tree that a goal starts from, is not there yet.
    if not planned.terminal or (terms and order["worktree"]):
        spawn.open_session(act, planned, None)
        if terms:
            set_goal(act, order, act.session["cwd"] or cwd)
        if text:
            send.to_live(act, text)
    else:
        if terms:
            set_goal(act, order, cwd)
        try:
            spawn.open_session(act, planned, text)
        except FleetError as error:
            if not isinstance(error, start.Stuck | send.Unconfirmed | send.Blocked):
                give_up(act, error)
            raise
    where = paths.tilde(act.session["cwd"] or cwd)
    return Outcome(planned.via, f"started {act.session['name']} in {where}{off}", act.command("attach"))


def run(order: SpawnOrder, settings: Settings) -> Result:
    act, cwd = (
        Act(settings, str(uuid.uuid4()), dry_run=order["dry_run"]),
        os.path.abspath(os.path.expanduser(order["dir"])),
    )
    act.known = scan.unstarted(act.id, spawn.account_for(settings, order["account"]), cwd)
    outcome = perform(act, lambda _: start_session(act, order, cwd))
    return report(act.id, "spawn", outcome, "human", order["dry_run"])
