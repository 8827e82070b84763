"""The backlog's step: settle the tasks whose sessions have moved on, and start what may start or land."""

import time
from contextlib import suppress

from fleet.actions import notify, steps
from fleet.backlog import batches, clearing, land, settle, start, state, status
from fleet.model import hints
from fleet.model.event import News
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Pause, Task
from fleet.night import awake, sleeper
from fleet.sessions import scan
from fleet.store import database, tasks
from fleet.system import errors, locks, processes
from fleet.system.errors import FleetError


def review_pause(task: Task, settings: Settings, sweep: bool) -> Pause | None:
    """Of its batch. Returns a lack of its login, which only a sweep makes known, as no step comes after that."""
    key = task["batch"]
    batch = batches.get(key)
    stored, lacking = batch["pause"], batches.missing_login(batch, settings)
    if lacking and sweep and lacking != stored:
        batches.put_pause(key, stored := lacking)
    elif stored and not lacking and stored["on"] == "login":
        batches.put_pause(key, stored := None)
    elif stored and not lacking and sweep and batches.is_worth_a_try(batch, task["due"], settings):
        batches.put_pause(key, {**stored, "until": time.time()})
    if stored and rules.needs_person(stored):
        news: News = {
            "kind": "resume",
            "key": f"{key}:{batch['rehearsed']}",
            "detail": f"Tasks wait, as {stored['reason']}.",
        }
        notify.once(settings, None, "tasks", news, "fleet-doctor")
    return lacking


def without_login(settings: Settings, sweep: bool) -> dict[str, Pause]:
    """The batches that this process cannot pay for."""
    firsts = {task["batch"]: task for task in reversed(tasks.unfinished()) if task["status"] == "queued"}
    return {key: pause for key, task in firsts.items() if (pause := review_pause(task, settings, sweep))}


def recover(task: Task) -> Task:
    """A task whose starter has died."""
    task = {**task, "starter": None, "stumbles": task["stumbles"] + 1}
    if task["status"] == "queued" and task["stumbles"] > start.MOST_STUMBLES:
        return status.put(task, "failed", "the step that starts it died each time", hints.RETRY)
    tasks.put(task)
    return task


def begin(task: Task) -> Task:
    task = {**task, "starter": steps.start("start-task", task["task"])}
    tasks.put(task)
    return task


def start_what_may(settings: Settings, lacking: dict[str, Pause]) -> None:
    """Slots are counted and taken in one transaction, so no two steps take the same."""
    with database.Transaction():
        backlog = state.load(settings, lacking)
        abandoned = [recover(task) for task in backlog.open if task["starter"] and not processes.lives(task["starter"])]
        backlog = backlog.updated(abandoned)
        next_up = [backlog.tasks[key] for key, why in backlog.waits().items() if why == rules.NEXT]
        started = [begin(task) for task in next_up if task["account"] in settings["scan.config_dirs"]]
        tasks.put_agenda(backlog.updated(started).agenda())
    for task in abandoned:
        status.tell(task, settings)
    for repository in {task["repository"] for task in backlog.to_land()}:
        with suppress(locks.Busy):  # whoever is landing there looks for more afterwards
            with land.turn_to_land(repository, 0):
                pass
            steps.start("land", repository)


def behind(settings: Settings) -> list[Task]:
    watched = [
        task for task in tasks.unfinished() if task["session"] and task["account"] in settings["scan.config_dirs"]
    ]
    found = scan.gather(settings, scan.NEVER, [task["session"] or "" for task in watched]) if watched else {}

    def needs_look(task: Task) -> bool:
        facts = found.get(task["session"] or "")
        return task["to_remove"] or (facts is not None and settle.is_behind(task, facts, settings))

    return list(filter(needs_look, watched))


def catch_up(task: Task, settings: Settings) -> None:
    with suppress(locks.Busy), status.turn_with(task, 0):
        task = tasks.get(task["task"])
        task = clearing.after_landing(task, settings) if task["to_remove"] else settle.if_behind(task, settings)
        status.tell(task, settings)


def run(settings: Settings, sweep: bool = False) -> None:
    lacking = without_login(settings, sweep)
    start_what_may(settings, lacking)
    for task in behind(settings):
        try:
            catch_up(task, settings)
        except Exception as error:
            errors.complain(f"{task['name']}: {errors.explain(error)}")
        start_what_may(settings, without_login(settings, False))
    sleeper.call(settings, sleeper.BACKLOG)
    awake.keep(settings)


def next_to_land(repository: str, tried: list[Task], settings: Settings) -> Task | None:
    ready = state.load(settings).to_land()
    return next((task for task in ready if task["repository"] == repository and task not in tried), None)


def land_all(repository: str, settings: Settings) -> None:
    """The step that lands a repository's tasks by themselves. Each gets one try."""
    tried: list[Task] = []
    try:
        with land.turn_to_land(repository, 1):
            while task := next_to_land(repository, tried, settings):
                with suppress(FleetError):
                    land.Lander(task, None, "auto", settings).run()
                tried.append(tasks.get(task["task"]))
                status.tell(tried[-1], settings)
                start_what_may(settings, without_login(settings, False))
    except locks.Busy:
        return
    if not any(task in tried for task in state.load(settings).to_land()):  # which the next sweep tries again
        run(settings)
