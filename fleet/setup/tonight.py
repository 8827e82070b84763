"""The doctor's look at the backlog: what will it do tonight?"""

import time
from collections.abc import Iterator

from fleet.backlog import batches, forecast, naming, state
from fleet.backlog.home import checkout_of
from fleet.git import branches
from fleet.model.rules import runs
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Task
from fleet.setup.readiness import Line
from fleet.system import paths, times
from fleet.system.text import counted, few


def never_ready(backlog: rules.Backlog) -> dict[str, Task]:
    """For each queued task that comes after one which needs the person, that one."""
    stuck: dict[str, Task] = {}
    grown = True
    while grown:
        grown = False
        for task in backlog.in_line():
            for other in (backlog.tasks[key] for key in task["after"] if task["task"] not in stuck):
                is_dead_end = other["status"] != "landed" and not rules.is_under_way(other)
                if is_dead_end or other["task"] in stuck:
                    stuck[task["task"]], grown = stuck.get(other["task"], other), True
    return stuck


def about_targets(going: list[Task]) -> Iterator[Line]:
    for checkout, target, onto in {(checkout_of(task), rules.target_of(task), task["onto"]) for task in going}:
        where = paths.tilde(checkout)
        if not branches.tip(checkout, target):
            yield Line(f"the branch {target} in {where} is gone, so its tasks will fail", f"git branch {target}")
        elif onto and (holder := branches.holder(checkout, onto)):
            yield Line(
                f"{onto} is checked out in {paths.tilde(holder)}, so nothing lands by itself",
                "switch to another branch there",
            )


def about_review(backlog: rules.Backlog, queued: list[Task], settings: Settings) -> Iterator[Line]:
    most = settings["queue.max_unreviewed"]
    by_hand = sum(not task["onto"] for task in backlog.open if task["status"] in ("queued", "running"))
    if queued and backlog.unreviewed >= most:
        yield Line(
            f"no task will start, as {backlog.unreviewed} wait for your review",
            "fleet-report, or raise queue.max_unreviewed",
        )
    elif queued and backlog.unreviewed + by_hand > most:
        yield Line(f"the queue will stop once {most} tasks wait for your review (queue.max_unreviewed)")


def about_starts(going: list[Task], later: list[Task], settings: Settings) -> Iterator[Line]:
    now = time.time()
    if going:
        first = min(task["due"] for task in going)
        start = f" from {times.clock(first, now)}" if first > now else ""
        targets = few(dict.fromkeys(task["onto"] for task in going if task["onto"]))
        then = f"land on {targets}" if targets else "wait for fleet-land"
        plan = f"{counted(len(going), 'task')} will run{start}, {settings['queue.parallel']} at a time, and {then}"
        yield Line(f"{plan}: {few([task['name'] for task in going])}")
    if later:
        first = min(task["due"] for task in later)
        yield Line(f"{counted(len(later), 'task')} will not start before {times.clock(first, now)}")


def check_queue(settings: Settings) -> Iterator[Line]:
    backlog, now = state.load(settings), time.time()
    stuck = never_ready(backlog)
    queued = [task for task in backlog.open if task["status"] == "queued" and task["task"] not in stuck]
    running = [task for task in backlog.open if task["status"] == "running"]
    tonight = [task for task in queued if task["due"] < now + runs.NIGHT]
    going = running + tonight
    if not (queued or running or stuck):
        yield Line("no task is queued")
        return
    yield from about_starts(going, [task for task in queued if task["due"] >= now + runs.NIGHT], settings)
    for cause in {one["task"]: one for one in stuck.values()}.values():
        names = few([backlog.tasks[key]["name"] for key, one in stuck.items() if one is cause])
        yield Line(
            f"{names} will not start before {cause['name']}, which is {cause['status']}",
            f"fleet-queue --retry {naming.handle_of(cause)}",
        )
    yield from about_review(backlog, tonight, settings)
    yield from about_targets(going)
    for pause in backlog.pauses.values():
        yield Line(
            f"tasks wait, as {pause['reason']}", "log in, and run fleet-sweep" if rules.needs_person(pause) else None
        )
    launches = (batches.get(key)["launch"] for key in {task["batch"] for task in going})
    yield from dict.fromkeys(Line(what, fix) for launch in launches for what, fix in forecast.lacking(launch))
