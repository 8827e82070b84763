"""The commands with which a person settles a task: cancel, retry, drop and land."""

import time
from graphlib import TopologicalSorter

from fleet.actions.act import Act, NoSuchSession, perform
from fleet.agents.claude import prompts
from fleet.backlog import clearing, land, settle, status
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Redo, Task
from fleet.night import person
from fleet.store import database, events, tasks
from fleet.system import processes, times
from fleet.system.errors import FleetError


def end_session(task: Task, settings: Settings) -> None:
    if task["session"]:
        outcome = perform(Act(settings, task["session"]), lambda act: person.kill(act, discard_draft=False))
        if isinstance(outcome, FleetError) and not isinstance(outcome, NoSuchSession):
            raise outcome


def stop(task: Task, settings: Settings) -> Task:
    """Under the task's lock. A start that is under way either has given it a session by then, or never will."""
    end_session(task, settings)
    with database.Transaction():
        now = tasks.get(task["task"])
        kept = (
            f", and its work is in {now['worktree']['path']}"
            if now["session"] and now["worktree"] and not now["removed"]
            else ""
        )
        now = status.put(now, "cancelled", f"you cancelled it{kept}", actor="human")
    if now["session"] != task["session"]:
        end_session(now, settings)
    if starter := now["starter"]:
        times.until(lambda: not processes.lives(starter) or not tasks.get(task["task"])["starter"], 10)
    return tasks.get(task["task"])


def cancel(task: Task, settings: Settings) -> str:
    with status.turn_with(task):
        task = tasks.get(task["task"])
        if task["status"] == "landed":
            raise FleetError("it has landed")
        return "it is cancelled already" if task["status"] == "cancelled" else stop(task, settings)["reason"]


def drop(task: Task, settings: Settings) -> str:
    with status.turn_with(task):
        task = tasks.get(task["task"])
        if task["status"] in ("queued", "running"):
            task = stop(task, settings)
        else:
            end_session(task, settings)
        task, said = clearing.drop(task, settings)
        reason = task["reason"] if task["status"] != "cancelled" else "you cancelled it"
        tasks.put({**task, "closed": task["closed"] or time.time(), "reason": reason, "hint": None})
        events.log(task["session"], "human", "drop", f"{task['name']}: {said}")
    return f"dropped: {said}"


def retry(task: Task, settings: Settings, remark: str | None) -> str:
    with status.turn_with(task):
        task = settle.if_behind(tasks.get(task["task"]), settings)
        if task["status"] in ("queued", "running", "landed") or task["starter"]:
            raise FleetError(f"it {'has' if task['status'] == 'landed' else 'is'} {task['status']}", "fleet-tasks TASK")
        if any(rules.holds_name(other) and other["task"] != task["task"] for other in tasks.named(task["name"])):
            task = {**task, "name": f"{task['name']}-{task['task'][:4]}"}
        is_fault = task["status"] in ("blocked", "failed") and task["session"]
        lines = [prompts.inert(f"Your work was not accepted: {task['reason']}")] if is_fault else []
        if remark:
            lines.append(f"The user says: {remark}")
        before = task["redo"]  # of a repair that did not get to start
        redo: Redo = {"why": "\n".join(lines), "target": None, "check": None, "afresh": True}
        if before:
            redo = {**redo, "target": before["target"], "check": before["check"]}
        task = {**task, "redo": redo, "closed": None, "stumbles": 0, "in_vain": 0, "apart": False}
        status.put(
            {**task, "removed": task["removed"] and task["session"] is not None},
            "queued",
            "you gave it another go",
            actor="human",
        )
    return "queued again"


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
