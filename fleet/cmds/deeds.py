"""Do one deed to each chosen task in turn, here or where it lives, and print a result for each."""

from collections.abc import Callable
from functools import partial

from fleet.actions.results import Outcome, result
from fleet.backlog import naming, person
from fleet.cmds import acting, choosing
from fleet.model.event import Action, Result
from fleet.model.remote import TaskQuery
from fleet.model.settings import Settings
from fleet.model.task import Task
from fleet.night import wake
from fleet.sessions import hosts
from fleet.setup import config
from fleet.store import tasks
from fleet.system import times
from fleet.system.errors import FleetError

Deed = Callable[[Task, Settings], str]


def result_of(task: Task, action: Action, deed: Deed, settings: Settings) -> Result:
    outcome: Outcome | FleetError
    try:
        outcome = Outcome(None, deed(task, settings))
    except FleetError as error:
        outcome = FleetError(str(error), naming.filled(error.hint, task))
    except OSError as error:
        outcome = FleetError(str(error))
    task = tasks.get(task["task"])
    return {
        **result(task["session"], action, outcome),
        "task": task["task"],
        "name": task["name"],
        "status": task["status"],
    }


def each(verb: str, action: Action, order: TaskQuery, deed: Deed) -> None:
    """`verb` is the command's, and `action` the deed's."""
    settings, local, remote = config.load(), [], dict[str, list[str]]()
    for chosen in choosing.tasks(order["tasks"], settings):
        if chosen.task:
            local.append(chosen.task)
        elif chosen.host:
            remote.setdefault(chosen.host, []).append(chosen.word)
        else:
            acting.emit({**result(None, action, chosen.refusal or choosing.unknown(chosen.word)), "name": chosen.word})
    try:
        for task in person.in_order(local):
            acting.emit(result_of(task, action, deed, settings))
    finally:
        if local:
            wake.backlog()
    for host, words in remote.items():
        acting.on_host(host, None, action, partial(hosts.ask, host, verb, {**order, "tasks": words}, seconds=times.DAY))
