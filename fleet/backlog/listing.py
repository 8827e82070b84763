"""Tasks as commands print them, each with why it waits and the one command for it."""

import itertools
import os
import time

from fleet.backlog import naming, state
from fleet.backlog.home import checkout_of
from fleet.model import hints
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Task, TaskRecord
from fleet.store import tasks
from fleet.system import times


def conflicts_among(found: list[Task]) -> dict[str, list[str]]:
    """For each unlanded result, the others that it conflicts with. Only those that share a file are merged."""
    results = [
        (task, task["delivered"]) for task in found if rules.can_land(task) and task["delivered"] and not task["closed"]
    ]
    conflicts: dict[str, list[str]] = {}
    for (one, ours), (other, theirs) in itertools.combinations(results, 2):
        shared = set(ours["files"]) & set(theirs["files"])
        if shared and one["repository"] == other["repository"] and rules.target_of(one) == rules.target_of(other):
            from fleet.git import merges  # noqa: PLC0415 - 11 ms, for subprocess

            if shared & set(merges.would_conflict(checkout_of(one), ours["commit"], theirs["commit"])):
                conflicts.setdefault(one["task"], []).append(other["name"])
                conflicts.setdefault(other["task"], []).append(one["name"])
    return conflicts


def at_work(running: list[Task], settings: Settings) -> dict[str, str]:
    """What each one's session is doing."""
    if not running:
        return {}
    from fleet.model.rules import state as state_rules  # noqa: PLC0415 - 10 ms together
    from fleet.sessions import scan  # noqa: PLC0415

    found = {}
    for key, session in scan.by_id(settings, [task["session"] or "" for task in running]).items():
        job, goal = session["job"], session["goal"]
        if job and job["status"] == "pending":
            found[key] = f"its {job['kind']}: {job['reason']}"
        elif goal and goal["due"]:
            found[key] = (
                f"its turn has no verdict yet: {goal['unjudged']}" if goal["unjudged"] else "its turn is being judged"
            )
        else:
            found[key] = state_rules.of(session, settings, time.time())["reason"]
    return found


class Listing:
    def __init__(self, settings: Settings) -> None:
        self.backlog = state.load(settings)
        self.waits, self.conflicts = self.backlog.waits(), conflicts_among(self.backlog.open)
        self.doing = at_work([task for task in self.backlog.open if task["status"] == "running"], settings)

    def why_queued(self, task: Task) -> str:
        why = "its worktree is being made ready" if task["starter"] else self.waits.get(task["task"], rules.NEXT)
        return f"{task['reason']}; {why}" if task["reason"] else why

    def particulars(self, task: Task) -> tuple[str, bool, str | None]:
        """Its reason, whether it needs the person, and the command for that."""
        status, reason = task["status"], task["reason"]
        if task["closed"] or task["task"] not in self.backlog.tasks:
            return f"you dropped it; {reason}" if rules.is_dropped(task) else reason, False, task["hint"]
        dead_ends = [self.backlog.tasks[key] for key in task["after"] if rules.is_given_up(self.backlog.tasks[key])]
        if dead_ends and (status == "done" or (status == "queued" and not task["session"])):
            first = dead_ends[0]
            how = "you dropped" if rules.is_dropped(first) else "is cancelled"
            return f"waits for {first['name']}, which {how}", True, f"fleet-queue --retry {naming.handle_of(first)}"
        if status == "queued":
            pause = self.backlog.pauses.get(task["batch"])
            is_stuck = bool(pause and rules.needs_person(pause) and pause["reason"] in self.why_queued(task))
            return self.why_queued(task), is_stuck, "fleet-doctor" if is_stuck else None
        if status == "running":
            return self.doing.get(task["session"] or "", "its session is at work"), False, None
        if rules.is_stuck(task):
            return reason, True, task["hint"]
        why = self.backlog.why_not_landing(task)
        by_hand = why is not None and not (task["onto"] and self.backlog.unlanded_before(task))
        return f"{why or 'it is about to land'}. {reason}", by_hand, hints.LAND if by_hand else None

    def record(self, task: Task) -> TaskRecord:
        reason, needs_you, hint = self.particulars(task)
        worktree, delivered = task["worktree"] if task["session"] else None, task["delivered"]
        landing = task["landings"][-1] if task["status"] == "landed" else None
        known = self.backlog.tasks
        after = {key: known[key] for key in task["after"] if key in known} | tasks.by_id(
            set(task["after"]) - known.keys()
        )
        return {
            "task": task["task"],
            "name": task["name"],
            "goal": task["terms"]["goal"],
            "status": task["status"],
            "reason": reason,
            "after": [after[key]["name"] for key in task["after"] if key in after],
            "id": task["session"],
            "dir": os.path.normpath(f"{task['checkout']}/{task['folder']}"),
            "checkout": task["checkout"],
            "worktree": worktree["path"] if worktree and not task["removed"] else None,
            "branch": worktree["branch"] if worktree and not (landing and task["removed"]) else None,
            "onto": task["onto"],
            "priority": task["priority"],
            "at": times.iso(task["due"]),
            "since": times.iso(task["changed"]),
            "account": task["account"],
            "needs_you": needs_you,
            "hint": naming.filled(hint, task),
            "dropped": rules.is_dropped(task),
            "commit": landing["commit"] if landing else delivered and delivered["commit"],
            "target": landing["target"] if landing else rules.target_of(task),
            "size": delivered["size"] if delivered else None,
            "conflicts_with": self.conflicts.get(task["task"], []),
        }


def of(found: list[Task], settings: Settings) -> list[TaskRecord]:
    if not found:
        return []
    listing = Listing(settings)
    return [listing.record(listing.backlog.tasks.get(task["task"], task)) for task in found]


def recent(settings: Settings, since: float | None) -> list[TaskRecord]:
    """With those that were finished in the last `since` seconds or, with None, ever."""
    return of(tasks.every() if since is None else tasks.unfinished(time.time() - since), settings)
