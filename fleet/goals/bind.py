"""Bind a goal to a session, amend it or clear it."""

import os
import re
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from fleet.actions.act import Act
from fleet.actions.results import Outcome
from fleet.agents.claude import variables
from fleet.git import commands as git
from fleet.git import tree
from fleet.goals import baseline, checks, hidden, patterns, place, protected, scripts
from fleet.goals.imports import WrongTree
from fleet.goals.workspace import Workspace
from fleet.model.goal import Goal, Terms
from fleet.model.rules import busy
from fleet.store import database, goals, tasks
from fleet.system import folders, panes, paths, secrets
from fleet.system.errors import FleetError
from fleet.system.text import few

SWITCH_IS_OFF = "nothing is driven until drive.enabled is set"


class Environment(NamedTuple):
    """That of the checks."""

    variables: dict[str, str]
    secrets: list[str]  # the names of those that are left out


def judged_by(goal: Goal) -> object:
    """The terms without which a verdict says nothing."""
    judged = ("goal", "checks", "protect", "may_change", "done_when", "rubric", "hidden_copy", "challenge")
    return [value for term, value in goal.items() if term in judged]


def environment(given: Mapping[str, str] = os.environ) -> Environment:
    own = variables.unpaid(given)
    kept = {name: own[name] for name in own.keys() & {"TERM"}} | panes.without_pane(own)
    left_out = sorted(name for name, value in kept.items() if secrets.is_secret(name, value))
    return Environment({name: value for name, value in kept.items() if name not in ("PWD", *left_out)}, left_out)


def tree_now(session: str, cwd: str) -> str | None:
    """None outside git, and in a folder that git ignores."""
    checkout = tree.of(cwd, paths.private(goals.folder(session)))
    if not checkout or (os.path.realpath(cwd) != checkout.top and git.ignored(cwd, ["."])):
        return None
    return checkout.write(checkout.snapshot().draft)


def new(act: Act, text: str, cwd: str) -> Goal:
    """A goal's starting point: the tree as it is now. Its snapshot is added beside those of any goal before."""
    return {
        "goal": text,
        "done_when": None,
        "rubric": None,
        "checks": [],
        "protect": [],
        "may_change": [],
        "hidden_tests": None,
        "hidden_copy": None,
        "challenge": False,
        "budget": act.settings["goal.budget"],
        "max_cycles": act.settings["goal.max_cycles"],
        "retries": 0,
        "since": time.time(),
        "revision": 0,
        "turn_before": act.facts["transcript"]["replied"],
        "cwd": cwd,
        "env": {},
        "secrets": [],
        "tree": tree_now(act.id, cwd),
        "baseline": [],
        "baseline_step": None,
        "protected": {},
        "by_checks": {},
        "rewritten": [],
        "tokens": act.session["output_tokens"],
        "cycles": 0,
        "retried": 0,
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


def checked(terms: Terms, old: Goal | None, cwd: str) -> Terms:
    """With their paths resolved. Terms that could never be met are refused."""
    terms = {**terms}
    for check in terms.get("checks", []):
        if error := checks.syntax_error(check):
            raise FleetError(f"the check {secrets.quoted(check)} is no shell command: {error}")
    if ("hidden_tests" in terms or "challenge" in terms) and not ("checks" in terms or (old and old["checks"])):
        raise FleetError("--hidden-tests and --challenge add tests for a --check to run, and there is none")
    if "hidden_tests" in terms:
        terms["hidden_tests"] = os.path.abspath(os.path.expanduser(terms["hidden_tests"]))
        hidden.files_in(terms["hidden_tests"])
    if "protect" in terms:
        terms["protect"] = patterns.given(terms["protect"], cwd)
    if "may_change" in terms:
        terms["may_change"] = patterns.given(terms["may_change"], cwd)
    return terms


def amended(old: Goal, terms: Terms, hidden_copy: str | None, unprompted: bool, env: Environment) -> Goal:
    now = time.time()
    goal: Goal = {**old, **terms, "halted": None, "streak": 0, "unjudged": None, "revision": now}
    goal["hidden_copy"] = hidden_copy or old["hidden_copy"]
    if judged_by(goal) != judged_by(old):
        goal["verdict"] = None
    if "checks" in terms:
        goal["env"], goal["secrets"] = env
        goal["baseline"] = []
    if "retries" in terms:
        goal["retried"] = 0
    if terms.get("drive"):
        goal = {**goal, "taken_over": None, "drive_since": now, "unprompted": unprompted}
    return goal


def check_caveats(workspace: Workspace) -> list[str]:
    """What can be told without running them."""
    try:
        site = workspace.site
    except WrongTree as error:
        return [f"no turn can be judged while {error}"]
    found = []
    for check, command in site.commands.items():
        program = re.match(r"\s*([\w./+-]+)(\s|$)", command)
        if program and not checks.is_found(program[1], site.cwd, site.env):
            found.append(f"the check {secrets.quoted(check)} cannot start, as {program[1]} is not found")
        if used := [name for name in workspace.goal["secrets"] if re.search(rf"\$\{{?{re.escape(name)}\b", check)]:
            found.append(f"checks get no secrets, such as {few(used)}")
    own = map(workspace.name_of, filter(os.path.isfile, scripts.of(list(site.commands.values()), site.cwd, {})))
    if (named := [name for name in own if os.path.basename(name) in workspace.goal["goal"]]) and not workspace.goal[
        "may_change"
    ]:
        found.append(f"{few(named)} counts as a test, unless you give it to --may-change")
    return found


def caveats(act: Act, workspace: Workspace) -> list[str]:
    goal = workspace.goal
    found = check_caveats(workspace) if goal["checks"] else ["with no --check, a verdict rests on the judge alone"]
    if not goal["tree"]:
        found.append("outside git, neither the change nor the original tests are known")
    if protected.matches_nothing(workspace):
        found.append("--protect matches no file yet")
    if goal["hidden_tests"] and paths.within(os.path.realpath(goal["hidden_tests"]), workspace.top):
        found.append("the agent can read the hidden tests, as they are in its directory")
    if goal["retries"] and not goal["drive"]:
        found.append("--retries does nothing without --drive")
    if goal["drive"] and not act.settings["drive.enabled"] and "task" not in goal:
        found.append(SWITCH_IS_OFF)
    elif goal["drive"] and busy.finished_turn(act.facts) == goal["turn_before"]:
        found.append("the driving begins when its next turn ends")
    return found


def put(
    act: Act, terms: Terms, fresh: Goal | None, env: Environment, along: Callable[[Goal], None] = lambda _: None
) -> list[str]:
    """Amend the fresh goal or, with none, the stored one, and return what the person should know.

    All that takes time or can fail comes before the one transaction, in which `along` runs too.
    """
    base = fresh or act.facts["notes"]["goal"]
    assert base
    hidden_copy = hidden.keep(act.id, terms["hidden_tests"]) if "hidden_tests" in terms else None
    draft = amended(base, terms, hidden_copy, not act.session["turn"], env)
    workspace = Workspace(act.id, draft, act.settings, None if fresh else act.session["cwd"])
    if "protect" in terms:
        draft["protected"] = protected.digests(workspace, base["protect"])
    found = caveats(act, workspace)
    with database.Transaction():
        base = fresh or goals.get(act.id)  # which a verdict or a hook may have changed meanwhile
        if not base:
            raise FleetError("it has no goal to amend", act.command("goal", "--goal", "TEXT"))
        goal = amended(base, terms, hidden_copy, not act.session["turn"], env)
        goals.put(act.id, {**goal, "protected": draft["protected"]})
        along(goal)
    hidden.drop_all_but(act.id, goal["hidden_copy"])
    if "checks" in terms and baseline.is_due(goal):
        baseline.start(act.id)
    return found


def is_of_open_task(act: Act) -> bool:
    return any(task["status"] != "landed" and not task["removed"] for task in tasks.of_sessions([act.id]))


def bind(act: Act, terms: Terms) -> Outcome:
    """Without a new text, the terms amend the present goal. A task keeps its baseline with one, too."""
    old, cwd = act.facts["notes"]["goal"], act.session["cwd"]
    amends = old is not None and (terms.get("goal", old["goal"]) == old["goal"] or is_of_open_task(act))
    if not amends and "goal" not in terms:
        raise FleetError("it has no goal to amend", act.command("goal", "--goal", "TEXT"))
    if not cwd or not folders.is_open(cwd):
        raise FleetError(f"its directory is missing: {cwd}")
    if old and amends:
        try:
            cwd = place.of(old, cwd)
        except FleetError as error:
            raise FleetError(f"{error}; clear it, and bind it again", act.command("goal", "--clear")) from None
    terms = checked(terms, old if amends else None, cwd)
    if act.dry_run:
        return Outcome(None, f"would {'amend' if amends else 'bind'} its goal")
    found = put(act, terms, None if amends else new(act, terms["goal"], cwd), environment())
    done = f"amended: {secrets.excerpt(old['goal'])}" if old and amends else f"bound: {secrets.excerpt(terms['goal'])}"
    return Outcome(None, "; ".join([done, *found]))


def clear(act: Act) -> Outcome:
    if not act.session["goal"]:
        return Outcome(None, "it has no goal")
    if is_of_open_task(act):
        raise FleetError("it is the goal of a task, which needs it", f"fleet-queue --drop {act.id}")
    if act.dry_run:
        return Outcome(None, "would clear its goal")
    goals.remove(act.id)
    return Outcome(None, "cleared")
