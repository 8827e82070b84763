"""Drop what is old, so that a year of use costs no time."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.sessions import scan
from fleet.store import database, goals, intents, machine, runs, tasks
from fleet.system import processes, times

if TYPE_CHECKING:
    from fleet.model.settings import Settings

KEPT_FOR = 90 * times.DAY  # intents, and the goal of a session whose transcript is gone


def daily(settings: Settings, now: float) -> None:
    if abs(now - machine.tidied_at()) < times.DAY:
        return
    unreviewed = {task["session"] for task in tasks.unfinished()}
    old = [
        session
        for session, goal in goals.every().items()
        if now - goal["revision"] > KEPT_FOR and session not in unreviewed
    ]
    known = scan.by_id(settings, old)
    for session in old:
        if session not in known or not (known[session]["transcript"] or known[session]["process"]):
            goals.remove(session)
    for task in tasks.unfinished(now - KEPT_FOR - 30 * times.DAY):
        if not task["session"] and task["closed"] and now - task["closed"] > KEPT_FOR:
            goals.remove(task["task"])  # the copy of its hidden tests
    with database.Transaction():
        for session, run in runs.every().items():
            if now - run["latest"] > runs.REMEMBERED:
                runs.retire(session, run)
        for environment, sleeper in machine.sleepers().items():
            if not processes.lives(sleeper["process"]):
                machine.put_sleeper(environment, None)
        intents.drop(before=now - KEPT_FOR)
        machine.put_tidied_at(now)
