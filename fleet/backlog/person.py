"""The commands with which a person settles a task: cancel, retry, drop and land."""

import time
from graphlib import TopologicalSorter

from fleet.actions.act import Act, NoSuchSession, perform
from fleet.agents.claude import prompts
from fleet.backlog import clearing, cut, land, leftovers, settle, status
from fleet.model import hints
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Redo, Task
from fleet.night import person
from fleet.store import database, events, goals, tasks
from fleet.system import processes, times
from fleet.system.errors import FleetError


def end_session(task: Task, settings: Settings) -> None:
    if task["session"]:
        outcome = perform(Act(settings, task["session"]), lambda act: person.kill(act, discard_draft=False))
        if isinstance(outcome, FleetError) and not isinstance(outcome, NoSuchSession):
            raise outcome


def is_starting(task: Task) -> bool:
    return task["starter"] is not None and processes.lives(task["starter"])


def mark_cancelled(task: Task) -> Task:
    worktree = task["worktree"] if task["session"] and not task["removed"] else None
    kept = f", and its work is in {worktree['path']}" if worktree else ""
    return status.put(task, "cancelled", f"you cancelled it{kept}", actor="human")


def call_off_start(task: Task) -> None:
    """With no lock, which a repair holds through its set-up. A start then has given it a job already, or never will."""
    with database.Transaction():
        if (now := tasks.get(task["task"]))["status"] == "queued":
            mark_cancelled(now)
    has_ended = times.until(lambda: not is_starting(tasks.get(task["task"])), 10)
    if has_ended and (now := tasks.get(task["task"]))["status"] == "cancelled":
        cut.undo(now)  # if its starter was killed


def stop(task: Task, settings: Settings) -> Task:
    """Under the task's lock."""
    end_session(task, settings)
    return task if task["status"] == "cancelled" else mark_cancelled(tasks.get(task["task"]))


def cancel(task: Task, settings: Settings) -> str:
    call_off_start(task)
    with status.turn_with(task):
        task = tasks.get(task["task"])
        if task["status"] == "landed":
            raise FleetError("it has landed")
        return stop(task, settings)["reason"]


def drop(task: Task, settings: Settings) -> str:
    call_off_start(task)
    with status.turn_with(task):
        task = tasks.get(task["task"])
        if task["status"] == "landed" and task["removed"]:
            return "it has landed, and its worktree is gone"
        if task["status"] in ("queued", "running"):
            task = stop(task, settings)
        else:
            end_session(task, settings)
        task, said = clearing.drop(task, settings)
        reason = task["reason"] if task["status"] != "cancelled" else "you cancelled it"
        tasks.put({**task, "closed": task["closed"] or time.time(), "reason": reason, "hint": None})
        events.log(task["session"], "human", "drop", f"{task['name']}: {said}")
    return f"dropped: {said}"


def redo_for(task: Task, remark: str | None) -> Redo:
    is_fault = task["status"] in ("blocked", "failed") and task["session"]
    lines = [prompts.inert(f"Your work was not accepted: {task['reason']}")] if is_fault else []
    if remark:
        lines.append(f"The user says: {remark}")
    redo: Redo = {"why": "\n".join(lines), "target": None, "check": None, "afresh": True}
    if unstarted := task["redo"]:
        return {**redo, "target": unstarted["target"], "check": unstarted["check"]}
    return redo


def retry(task: Task, settings: Settings, remark: str | None) -> str:
    with status.turn_with(task):
        task = settle.if_behind(tasks.get(task["task"]), settings)
        if task["status"] in ("queued", "running", "landed"):
            raise FleetError(f"it {'has' if task['status'] == 'landed' else 'is'} {task['status']}", hints.SHOW)
        if is_starting(task):
            raise FleetError("the start that you called off has yet to end", hints.RETRY)
        if task["session"] and not goals.get(task["session"]):
            raise FleetError("its goal is gone, so queue it anew", hints.DROP)
        if any(rules.holds_name(other) and other["task"] != task["task"] for other in tasks.named(task["name"])):
            task = {**task, "name": f"{task['name']}-{task['task'][:4]}"}
        task = {**task, "redo": redo_for(task, remark), "removed": task["removed"] and task["session"] is not None}
        task = {**task, "closed": None, "starter": None, "stumbles": 0, "in_vain": 0, "apart": False}
        moved = leftovers.rescue(task, task["worktree"]) if task["worktree"] and task["session"] else ""
        status.put(task, "queued", f"you gave it another go{moved}", actor="human")
    return f"queued again{moved}"


def in_order(chosen: list[Task]) -> list[Task]:
    """As they were named, but each after those that it comes after."""
    by_id = {task["task"]: task for task in chosen}
    sorter = TopologicalSorter({key: by_id.keys() & task["after"] for key, task in by_id.items()})
    sorter.prepare()
    ordered, ready, places = [], list[str](), {key: place for place, key in enumerate(by_id)}
    while sorter.is_active():
        ready = sorted([*ready, *sorter.get_ready()], key=places.__getitem__)
        ordered.append(by_id[ready[0]])
        sorter.done(ready.pop(0))
    return ordered


def land_now(task: Task, settings: Settings, onto: str | None, message: str | None) -> str:
    with land.turn_to_land(task["repository"], times.DAY):
        if message:
            with status.turn_with(task):
                tasks.update(task["task"], lambda now: {**now, "message": message})
        lander = land.Lander(task, onto, "human", settings)
        had_landed = lander.task["status"] == "landed"
        reason = lander.run()["reason"]
    return f"it had {reason}" if had_landed and reason.startswith("landed") else reason
