"""What new tasks come after, and which tasks come after them."""

from functools import cache
from graphlib import CycleError, TopologicalSorter

from fleet.backlog import naming
from fleet.model.rules import tasks as rules
from fleet.model.task import Task
from fleet.store import tasks
from fleet.system.errors import FleetError


def resolved(drafts: list[Task]) -> list[Task]:
    """With ids in place of the person's words."""
    own = {one["name"]: one["task"] for one in drafts}

    @cache
    def id_of(word: str) -> str:
        if word in own:
            return own[word]
        if found := naming.find(word):
            return found["task"]
        raise FleetError(f"no task matches {word!r}, which one should come after", "fleet-tasks --all")

    try:
        TopologicalSorter({one["name"]: one["after"] for one in drafts}).prepare()
    except CycleError as error:
        raise FleetError(f"the tasks would wait for each other in a circle: {' → '.join(error.args[1])}") from None
    return [{**one, "after": list(dict.fromkeys(map(id_of, one["after"])))} for one in drafts]


def ancestors(task: Task, known: dict[str, Task]) -> set[str]:
    found, left = set(), list(task["after"])
    while left:
        if (key := left.pop()) not in found:
            found.add(key)
            left += known[key]["after"] if key in known else []
    return found


def take_over(new: list[Task]) -> None:
    """Tasks that wait for one which came to nothing now wait for the one that has its name or its item."""
    known = {one["task"]: one for one in tasks.unfinished()}
    waiting = [one for one in known.values() if one["status"] == "queued" and not one["session"] and one["after"]]
    heirs = {mark: one for one in new for mark in (one["name"], one["item"]) if mark}
    for old in tasks.by_id({key for one in waiting for key in one["after"]}).values():
        heir = heirs.get(old["item"] or "") or heirs.get(old["name"])
        if not heir or old["status"] == "landed" or rules.holds_name(old) or heir["repository"] != old["repository"]:
            continue
        for key in {one["task"] for one in waiting if old["task"] in one["after"]} - {
            heir["task"],
            *ancestors(heir, known),
        }:
            after = [heir["task"] if one == old["task"] else one for one in known[key]["after"]]
            known[key] = {**known[key], "after": list(dict.fromkeys(after))}
            tasks.put(known[key])
