"""fleet-spawn: a new session, with its goal. A driven one is unattended from its start."""

import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from fleet.actions import notify, send, spawn, start, steps
from fleet.actions.act import Act, perform
from fleet.actions.keyboard import InUse
from fleet.actions.results import Outcome, report
from fleet.agents.claude import launch
from fleet.git import branches, checkouts, worktrees
from fleet.git import commands as git
from fleet.goals import bind, furnishing, wording
from fleet.goals.furnishing import Furnishing
from fleet.model.event import News, Result
from fleet.model.goal import Terms
from fleet.model.remote import SpawnOrder
from fleet.model.rules import busy
from fleet.model.settings import Settings
from fleet.night import awake, runs
from fleet.sessions import scan
from fleet.store import goals, tasks
from fleet.system import folders, paths, times
from fleet.system.errors import FleetError
from fleet.terminals.base import QUIET, Unreachable


def set_goal(act: Act, order: SpawnOrder, terms: Terms, cwd: str, env: dict[str, str]) -> list[str]:
    """Returns what the person should know of it."""
    caveats = bind.put(act, terms, bind.new(act, terms["goal"], cwd), bind.environment(env))
    if terms.get("drive") and act.settings["drive.enabled"]:
        act.actor = "auto"  # so its first prompt is no sign of a person
        runs.begin(act.id, order["name"], cwd, {"at": time.time(), "why": "started with --drive"}, tokens=0)
        awake.keep(act.settings)
    return caveats


def give_up(act: Act, error: FleetError) -> None:
    """There is no session, and never will be."""
    goals.remove(act.id)
    runs.hand_back(act.id, {"kind": "ended", "at": time.time(), "what": f"it did not start: {error}"})


@contextmanager
def new_worktree(act: Act, order: SpawnOrder, cwd: str, terms: Terms) -> Iterator[tuple[str, Furnishing]]:
    """Gives the same folder in it. It is cut from the checkout's HEAD, and removed if no session comes of it."""
    top = checkouts.root(os.path.realpath(cwd))
    assert top
    head, folder = git.head(top), os.path.relpath(os.path.realpath(cwd), top)
    if not head:
        raise FleetError(f"a worktree needs a commit, and {top} has none")
    path, branch = worktrees.reserve(top, order["name"] or act.id[:8], act.id, tasks.may_return_to)
    furnished = Furnishing(top, path, bind.environment().variables, order["setup"], terms.get("checks", []))
    try:
        worktrees.add(top, path, head, branch, furnished.env)
        furnished.apply(folder, act.settings["oracle.check_timeout"])
        yield furnished.cwd(folder), furnished
    except BaseException as error:
        if not isinstance(error, send.Unconfirmed | send.Blocked | start.Stuck) and not act.process():
            furnishing.remove(top, path)
            branches.delete(top, branch, head)
        raise


def start_session(act: Act, order: SpawnOrder, cwd: str) -> Outcome:
    if not folders.is_open(cwd):
        raise FleetError(f"there is no directory {cwd}")
    if order["worktree"] and not checkouts.root(os.path.realpath(cwd)):
        raise FleetError(f"a worktree needs a git repository, and {cwd} is in none")
    spawn.check(act.settings, order["arguments"])
    terms, env = bind.checked(order["terms"], None, cwd), launch.callers_environment(act.session["account"])
    if not order["worktree"] or act.dry_run:
        return start_in(act, order, terms, cwd, env)
    with new_worktree(act, order, cwd, terms) as (there, furnished):
        return start_in(act, order, terms, there, furnished.moved(env))


def start_in(act: Act, order: SpawnOrder, terms: Terms, cwd: str, env: dict[str, str]) -> Outcome:
    planned, for_checks = spawn.plan(act, cwd, env, order), env | {"TERM": os.environ.get("TERM", "dumb")}
    caveats = [bind.SWITCH_IS_OFF] if terms.get("drive") and not act.settings["drive.enabled"] else []
    if act.dry_run:
        return Outcome(planned.via, "; ".join([f"would start a session in {paths.tilde(cwd)}", *caveats]))
    text = wording.first_prompt(terms, order["text"]) if terms else order["text"]
    goal_waits = bool(terms) and not planned.terminal  # for the id, which the agent then chooses
    if terms and not goal_waits:
        caveats = set_goal(act, order, terms, cwd, for_checks)
    try:
        sent = spawn.open_session(act, planned, None if goal_waits else text)
    except start.Stuck:
        if text and planned.terminal and planned.terminal.TYPES and not goal_waits:
            steps.start("first-prompt", act.id, json.dumps([act.actor, text]))
        raise
    except FleetError as error:
        if not isinstance(error, send.Unconfirmed | send.Blocked):
            give_up(act, error)
        if isinstance(error, Unreachable):  # in place of the usual hint, which is for a session that runs
            error.hint = error.hint or "fleet-spawn --terminal tmux"
        raise
    if goal_waits:
        caveats = set_goal(act, order, terms, cwd, for_checks)
    if text and not sent:
        send.to_live(act, text)
        caveats += send.caveats(text)
    where = paths.tilde(act.session["cwd"] or cwd)
    return Outcome(
        planned.via, "; ".join([f"started {act.session['name']} in {where}", *caveats]), act.command("attach")
    )


def first_prompt(session: str, order: str, settings: Settings) -> Result:
    """The step that sends a new session's prompt once the person has answered its start-up question."""
    actor, text = json.loads(order)
    act = Act(settings, session, actor)
    times.until(lambda: busy.status_of(act.look()["process"]) != "unknown", times.DAY, every=0.5)

    def deliver(act: Act) -> Outcome:
        act.known_process()
        return send.to_live(act, text)

    while isinstance(outcome := perform(act, deliver), InUse):  # as it is right after the answer
        time.sleep(QUIET)
    if isinstance(outcome, FleetError) and act.session["process"]:
        news: News = {"kind": "resume", "key": "first", "detail": f"Its first prompt was not sent: {outcome}."}
        notify.once(settings, act.id, act.session["name"], news, act.command("attach"))
    return report(act.id, "send", outcome, actor, False)


def run(order: SpawnOrder, settings: Settings) -> Result:
    act, cwd = (
        Act(settings, str(uuid.uuid4()), dry_run=order["dry_run"]),
        os.path.abspath(os.path.expanduser(order["dir"])),
    )
    act.known = scan.unstarted(act.id, spawn.account_for(settings, order["account"]), cwd)
    outcome = perform(act, lambda _: start_session(act, order, cwd))
    return report(act.id, "spawn", outcome, "human", order["dry_run"])
