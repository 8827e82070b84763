"""The step that gets one task ready, and hands its prompt to the dispatcher as a job."""

import os
import shlex
import time
from functools import partial

from fleet.actions.act import Act
from fleet.agents.claude import prompts
from fleet.backlog import batches, cut, repair, status
from fleet.goals import bind, checks, wording
from fleet.model import hints
from fleet.model.event import Result
from fleet.model.goal import Goal, Terms
from fleet.model.launch import Launch
from fleet.model.rules import changes
from fleet.model.settings import Settings
from fleet.model.task import Check, Redo, Task, Worktree
from fleet.night import queue, sleeper
from fleet.night.dispatch import Dispatcher
from fleet.sessions import scan
from fleet.store import database, jobs, machine, notes, tasks
from fleet.system import errors, programs
from fleet.system.errors import FleetError
from fleet.system.text import few

MOST_STUMBLES = 5
IN_A_WORKTREE = "You work in a git worktree of your own. Leave your changes there: they are committed for you."


class Paused(FleetError):
    """The quota does not allow it."""


def heed_quota(task: Task, settings: Settings) -> None:
    pause = batches.quota_pause(task, settings)
    batches.put_pause(task["batch"], pause)
    if pause:
        raise Paused(pause["reason"])


def environment_in(task: Task, worktree: Worktree) -> bind.Environment:
    queued_with = batches.environment(batches.get(task["batch"])["launch"])
    return queued_with._replace(variables=batches.furnishing_of(task, worktree["path"]).env)


def hand_over(
    key: str, worktree: Worktree, launch: Launch, opening: str, conflicts: dict[str, str | None], goal: Goal
) -> None:
    """In the one transaction that binds its goal, so it starts once or not at all."""
    task, now = tasks.get(key), time.time()
    session = task["session"] or key
    if task["status"] != "queued":
        raise checks.Unwanted("it was cancelled")
    notes.put_launch(session, launch)
    queue.cancel(session, "its task starts again", now)
    job = changes.new(session, "prompt", now, now, "starts its task")
    jobs.add({**job, "text": prompts.prepare(wording.task(goal, opening)), "priority": task["priority"]})
    task = {**task, "session": session, "worktree": worktree, "starter": None, "stumbles": 0, "redo": None}
    status.put({**task, "delivered": None, "conflicts": conflicts}, "running", "")


def first(task: Task, settings: Settings) -> None:
    """The set-up comes before the quota's reading, which is a model call, unless that may well stand in the way."""
    batch, terms = batches.get(task["batch"]), task["terms"].copy()
    if batches.is_in_doubt(batch, settings):
        heed_quota(task, settings)
    worktree = cut.new(task, settings)
    heed_quota(task, settings)
    furnished = batches.furnishing_of(task, worktree["path"])
    act, cwd = Act(settings, task["task"], "auto"), furnished.cwd(task["folder"])
    act.known = scan.unstarted(act.id, task["account"], cwd)
    goal: Goal = {**bind.new(act, terms["goal"], cwd), "task": task["task"], "hidden_copy": task["hidden_copy"]}
    goal["hidden_tests"] = terms.pop("hidden_tests", None)
    launch: Launch = {**batch["launch"], "at": time.time(), "cwd": cwd, "name": task["name"]}
    launch = batches.allowing(
        {**launch, "variables": furnished.moved(launch["variables"])}, terms.get("checks", []), task["setup"]
    )
    opening = "\n".join(filter(None, [wording.OPENING, IN_A_WORKTREE, task["redo"] and task["redo"]["why"]]))
    bind.put(
        act, terms, goal, environment_in(task, worktree), partial(hand_over, act.id, worktree, launch, opening, {})
    )


def as_own(check: Check, task: Task) -> str:
    way = os.path.relpath(check["folder"], task["folder"])
    return check["command"] if way == "." else f"cd {shlex.quote(way)} && {{ {check['command']}\n}}"


def opening_of(redo: Redo, task: Task, conflicts: dict[str, str | None]) -> str:
    lines = [redo["why"]]
    if redo["target"]:
        lines.append(f"The branch {redo['target']} has been merged into your worktree. Keep what it brought.")
    if marked := prompts.inert(few([name for name, digest in conflicts.items() if not digest], 50)):
        lines.append(f"Resolve the conflicts in these files by editing them, and leave no markers: {marked}")
    if unmarked := prompts.inert(few([name for name, digest in conflicts.items() if digest], 50)):
        lines.append(f"These are binary, or one side deleted them. Make each serve both sides' changes: {unmarked}")
    if task["setup"]:
        lines.append(f"The worktree is set up with: {task['setup']}")
    return "\n".join([*lines, IN_A_WORKTREE, "Go on with the goal, and report what you did and what is left."])


def again(task: Task, redo: Redo, settings: Settings) -> None:
    heed_quota(task, settings)
    with status.turn_with(task):
        if tasks.get(task["task"])["status"] != "queued":
            raise checks.Unwanted("it was cancelled")
        worktree, baseline, conflicts = repair.prepare(task, redo["target"], settings)
        act = Act(settings, task["session"] or "", "auto")
        act.look()
        goal, launch = act.facts["notes"]["goal"], act.facts["notes"]["launch"]
        assert goal and launch
        added = [as_own(redo["check"], task)] if redo["check"] else []
        terms: Terms = {"drive": True, "retries": goal["retries"]}
        if added or baseline != goal["tree"]:
            terms["checks"] = list(dict.fromkeys([*goal["checks"], *added]))
        goal = {**goal, "tree": baseline, "verdict": None, "turn_before": act.facts["transcript"]["replied"]}
        if worktree["furnishings"] != (task["worktree"] or worktree)["furnishings"]:
            goal["since"] = time.time()  # or what the set-up has just written would count as the agent's
        if redo["afresh"]:
            goal = {**goal, "cycles": 0, "tokens": act.session["output_tokens"]}
        launch = batches.allowing(launch, added, None)
        along = partial(hand_over, task["task"], worktree, launch, opening_of(redo, task, conflicts), conflicts)
        bind.put(act, terms, goal, environment_in(task, worktree), along)


def put_back(task: Task, error: Exception, settings: Settings) -> None:
    """A start that came to nothing: it waits again, or has failed."""
    if not task["session"]:
        cut.undo(tasks.get(task["task"]))
    with database.Transaction():
        task = {**tasks.get(task["task"]), "starter": None}
        may_pass = isinstance(error, programs.Failed) and task["stumbles"] < MOST_STUMBLES
        if task["status"] != "queued" or isinstance(error, Paused | checks.Unwanted):
            tasks.put(task)
        elif isinstance(error, cut.Apart) and not task["apart"]:
            tasks.put({**task, "apart": True})
        elif may_pass:
            tasks.put({**task, "stumbles": task["stumbles"] + 1})
        else:
            fault = errors.explain(error)
            why = f"it could not start{' again' if task['session'] else ''}, as {fault}"
            task = status.put(task, "blocked" if task["session"] else "failed", why, fault.hint or hints.RETRY)
    status.tell(task, settings)


def run(key: str, settings: Settings) -> list[Result]:
    with database.Transaction():  # which waits for that of the step that has started this one
        task = tasks.get(key)
    if not task["starter"] or task["starter"]["pid"] != os.getpid():
        return []
    try:
        if task["session"]:
            assert task["redo"], "or it would not be queued again"
            again(task, task["redo"], settings)
        else:
            first(task, settings)
    except database.StoreError:
        raise
    except Exception as error:
        put_back(task, error, settings)
        return []
    session = task["session"] or key
    results = Dispatcher(settings, machine.last_sweep(), sweep=False).serve(session)
    sleeper.call(settings, session)
    return results
