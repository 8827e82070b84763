"""Bind a goal to a session, amend it or clear it."""

import os
import time

from fleet.actions.act import Act
from fleet.actions.results import Outcome
from fleet.git import checkouts, tree
from fleet.git import commands as git
from fleet.goals import protected
from fleet.model.goal import Goal, Terms
from fleet.model.settings import Settings
from fleet.store import database, goals
from fleet.system import paths
from fleet.system.errors import FleetError
from fleet.system.secrets import excerpt

FOR_CHECKS = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX")
SWITCH_IS_OFF = "nothing is driven until drive.enabled is set"


def for_checks() -> dict[str, str | None]:
    return {name: os.environ.get(name) for name in FOR_CHECKS}


def new(act: Act, text: str, cwd: str) -> Goal:
    """A goal's starting point: the tree as it is now. Its snapshot is added beside those of any goal before."""
    checkout = tree.of(cwd, paths.private(goals.folder(act.id)))
    return {
        "goal": text,
        "done_when": None,
        "rubric": None,
        "checks": [],
        "protect": [],
        "budget": act.settings["goal.budget"],
        "max_cycles": act.settings["goal.max_cycles"],
        "revision": 0,
        "cwd": cwd,
        "env": for_checks(),
        "tree": checkout.snapshot() if checkout else None,
        "protected": protected.survey(cwd, []),
        "by_checks": {},
        "tokens": act.session["output_tokens"],
        "cycles": 0,
        "streak": 0,
        "verdict": None,
        "unjudged": None,
        "halted": None,
        "drive": False,
        "drive_since": 0,
        "driven": None,
        "unprompted": False,
        "taken_over": None,
    }


def followed(goal: Goal, cwd: str) -> Goal:
    """The goal of a session that works in `cwd` now. Within one checkout it stays where it was bound."""
    old, new = checkouts.root(goal["cwd"]), checkouts.root(cwd)
    if cwd == goal["cwd"] or (old and old == new and os.path.isdir(goal["cwd"])) or not os.path.isdir(cwd):
        return goal
    if old and new and checkouts.main(old) == checkouts.main(new):  # a worktree, whose baseline is the same
        return {**goal, "cwd": os.path.normpath(os.path.join(new, os.path.relpath(goal["cwd"], old)))}
    committed = git.lines(cwd, "rev-parse", "--verify", "--quiet", "HEAD^{tree}")
    survey = protected.survey(cwd, goal["protect"])
    return {**goal, "cwd": cwd, "tree": committed[0] if committed else None, "protected": survey}


def amended(old: Goal, terms: Terms, unprompted: bool) -> Goal:
    now = time.time()
    goal: Goal = {**old, **terms, "halted": None, "streak": 0, "unjudged": None, "revision": now}
    if any(goal[term] != old[term] for term in ("checks", "protect", "done_when", "rubric")):
        goal["verdict"] = None
    if "checks" in terms:
        goal["env"] = for_checks()
    if terms.get("drive"):
        goal = {**goal, "taken_over": None, "drive_since": now, "unprompted": unprompted}
    return goal


def caveats(goal: Goal, settings: Settings) -> list[str]:
    found = []
    if not goal["checks"]:
        found.append("with no --check, a verdict rests on the judge alone")
    if goal["protect"] and not goal["protected"]["files"]:
        found.append("--protect matches no file yet")
    if goal["drive"] and not settings["drive.enabled"]:
        found.append(SWITCH_IS_OFF)
    return found


def put(act: Act, terms: Terms, cwd: str, fresh: Goal | None) -> Goal:
    """Amend the fresh goal or, with none, the stored one. All that takes time comes before the one transaction."""
    base = fresh or act.facts["notes"]["goal"]
    survey = None
    if base and "protect" in terms:
        terms = {**terms, "protect": [protected.relative(pattern, cwd) for pattern in terms["protect"]]}
        if terms["protect"] != base["protect"]:
            survey = protected.survey(cwd, terms["protect"])
    with database.Transaction():
        base = fresh or goals.get(act.id)  # which a verdict or a hook may have changed meanwhile
        if not base:
            raise FleetError("it has no goal to amend", act.command("goal", "--goal", "TEXT"))
        goal = amended(base, terms, unprompted=not act.session["turn"])
        goal["protected"] = survey or goal["protected"]
        goals.put(act.id, goal)
    return goal


def bind(act: Act, terms: Terms) -> Outcome:
    """Without a new text, the terms amend the present goal."""
    old, cwd = act.facts["notes"]["goal"], act.session["cwd"]
    amends = old is not None and terms.get("goal", old["goal"]) == old["goal"]
    if not amends and "goal" not in terms:
        raise FleetError("it has no goal to amend", act.command("goal", "--goal", "TEXT"))
    if not cwd or not os.path.isdir(cwd):
        raise FleetError(f"its directory is missing: {cwd}")
    if act.dry_run:
        return Outcome(None, f"would {'amend' if amends else 'bind'} its goal")
    goal = put(act, terms, cwd, None if amends else new(act, terms["goal"], cwd))
    done = f"{'amended' if amends else 'bound'}: {excerpt(goal['goal'])}"
    return Outcome(None, "; ".join([done, *caveats(goal, act.settings)]))


def clear(act: Act) -> Outcome:
    if not act.session["goal"]:
        return Outcome(None, "it has no goal")
    if act.dry_run:
        return Outcome(None, "would clear its goal")
    goals.remove(act.id)
    return Outcome(None, "cleared")
