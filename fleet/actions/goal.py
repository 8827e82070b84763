"""Bind a goal to a session, and send its next cycle."""

import os
import time

from fleet import Json, goals
from fleet.actions import send
from fleet.actions.act import Act, Outcome
from fleet.agents.claude import prompts
from fleet.goals import evidence, protected, rules, tree
from fleet.model.rules import state
from fleet.night import quota
from fleet.store import database as store
from fleet.store import intents
from fleet.system import paths
from fleet.system.errors import FleetError

FOR_CHECKS = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX")


def fresh(act: Act) -> Json:
    """A goal's starting point: the tree as it is now."""
    goals.remove(act.id)
    paths.private(goals.folder(act.id))
    checkout = tree.of(act.id, act.session["cwd"])
    goal: Json = dict.fromkeys(("done_when", "rubric", "verdict", "unjudged", "halted", "driven", "taken_over"))
    goal |= {"checks": [], "protect": [], "drive": False, "cycles": 0, "streak": 0, "by_checks": {}}
    goal |= {"budget": act.settings["goal.budget"], "max_cycles": act.settings["goal.max_cycles"]}
    goal |= {
        "cwd": act.session["cwd"],
        "tokens": act.session.get("output_tokens", 0),
        "protected": protected.survey("", []),
    }
    return goal | {"tree": checkout and checkout.snapshot()}


def bind(act: Act, given: Json, prompted: bool = False) -> Outcome:
    """`given` has the options that were passed. Without a new text, they amend the present goal."""
    old, cwd = store.get(act.id, "goal"), act.session["cwd"]
    amends = old is not None and given.get("goal", old["goal"]) == old["goal"]
    if not amends and "goal" not in given:
        raise FleetError("it has no goal to amend", act.command("goal", "--goal", "TEXT"))
    if not cwd or not os.path.isdir(cwd):
        raise FleetError(f"its directory is missing: {cwd}")
    if act.dry_run:
        return Outcome(None, f"would {'amend' if amends else 'bind'} its goal")
    if "protect" in given:
        given = given | {"protect": [os.path.relpath(p, cwd) if os.path.isabs(p) else p for p in given["protect"]]}
    base = old if amends else fresh(act)
    goal: Json = base | given | {"halted": None, "streak": 0, "unjudged": None, "revision": time.time()}
    if any(goal[key] != base.get(key) for key in ("checks", "protect", "done_when", "rubric")):
        goal["verdict"] = None
    if goal["protect"] != base["protect"]:
        goal["protected"] = protected.survey(cwd, goal["protect"])
    if "checks" in given or not amends:
        goal["env"] = {name: os.environ.get(name) for name in FOR_CHECKS}
    if given.get("drive"):
        # Some prompt has to start a session that has had none, so that one is no take-over.
        goal |= {"taken_over": None, "drive_since": time.time(), "unprompted": not (prompted or act.session["turn"])}
    store.put(act.id, "goal", goal)
    notes = [f"{'amended' if amends else 'bound'}: {state.brief(goal['goal'])}"]
    notes += ["with no --check, a verdict rests on the judge alone"] * (not goal["checks"])
    notes += ["--protect matches no file yet"] * bool(goal["protect"] and not goal["protected"]["files"])
    notes += ["nothing is driven until drive.enabled is set"] * (goal["drive"] and not act.settings["drive.enabled"])
    return Outcome(None, "; ".join(notes))


def clear(act: Act) -> Outcome:
    if not act.dry_run:
        goals.remove(act.id)
    return Outcome(
        None, "it has no goal" if not act.session["goal"] else "would clear its goal" if act.dry_run else "cleared"
    )


def notice_typing(act: Act) -> None:
    """Without hooks, only the transcript shows that the person has typed."""
    goal, summary = act.seen.notes.get("goal"), act.seen.summary
    if goal and goal["drive"] and (at := summary.get("prompted", 0)) > goal["drive_since"]:
        starter = goal["unprompted"] and at == summary.get("first_prompted")
        if not starter and not intents.behind(act.id, "prompt", at, summary["prompt"], slack=60):
            goals.take_over(act.id, "you typed into it")
            act.look()


def drive(act: Act) -> Outcome:
    notice_typing(act)
    goal = act.session["goal"] or {}
    if why := rules.why_not_drive(act.session, act.settings):
        raise FleetError(why, act.command("goal", "--drive") if goal and not goal["drive"] else None)
    if not act.dry_run:
        held, failure = quota.standing(act.session, act.settings, act.seen.notes["goal"]["verdict"]["at"])
        if held or failure:
            raise FleetError(f"held: {held[0] if held else (failure or {})['message']}")
    turn, marked = act.seen.notes["goal"]["verdict"]["turn"], False

    def commit() -> None:
        nonlocal marked
        if why := rules.why_not_drive(act.look(), act.settings):
            raise FleetError(why)
        goals.update(act.id, driven=turn)
        marked = True

    try:
        outcome = send.to_live(act, prompts.prepare(evidence.objection(goal)), commit=commit)
    except FleetError as error:
        if marked and not isinstance(error, send.Unconfirmed):  # it is known not to have gone out
            goals.update(act.id, driven=None)
        raise
    return outcome._replace(
        detail=f"{'would start' if act.dry_run else 'started'} cycle {goal['cycles'] + 1} of {goal['max_cycles']}"
    )
