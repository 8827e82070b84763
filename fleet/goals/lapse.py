"""A `done` is about one tree, and lapses when that changes. Nothing follows from it but that."""

import os

from fleet.goals.workspace import Workspace
from fleet.model.facts import Facts
from fleet.model.goal import Goal
from fleet.model.rules import busy
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.store import goals
from fleet.system import folders
from fleet.system.errors import FleetError


def has_changed(facts: Facts, goal: Goal, settings: Settings) -> bool:
    """Since its verdict. A tree that is gone or damaged has. One that this caller may not read is left to the next."""
    session, judged = facts["session"], goal["verdict"]["tree"] if goal["verdict"] else None
    try:
        return bool(judged and Workspace(session["id"], goal, settings, session["cwd"]).changed_since(judged))
    except folders.Denied:
        return False
    except (FleetError, OSError):
        return True


def review(facts: Facts, settings: Settings) -> Facts:
    """The facts, after a look at the tree if they say done."""
    session, goal = facts["session"], facts["notes"]["goal"]
    verdict = goal["verdict"] if goal else None
    if not goal or not verdict or verdict["verdict"] != "done" or verdict["lapsed"]:
        return facts
    if "task" in goal and not os.path.isdir(goal["cwd"]):  # its work has landed, or is on its branch
        return facts
    if verdict["turn"] != busy.finished_turn(facts) or not has_changed(facts, goal, settings):
        return facts
    goals.update(
        session["id"], lambda now: {**now, "verdict": {**verdict, "lapsed": True}} if now["verdict"] == verdict else now
    )
    return scan.facts_of(settings, session["id"]) or facts
