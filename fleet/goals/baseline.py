"""The checks on the tree as the goal found it. They run in a copy, as the agent is at work by then."""

import os
import signal

from fleet.actions import notify, steps
from fleet.git import checkouts
from fleet.goals import copies, ignored, trials
from fleet.goals.undo import Undo
from fleet.goals.workspace import Work, Workspace
from fleet.model.event import News
from fleet.model.goal import CheckResult, Finding, Goal
from fleet.model.rules import verdicts
from fleet.model.settings import Settings
from fleet.store import events, goals
from fleet.system import lifeline, processes, programs, secrets, times
from fleet.system.text import brief, counted

LEFTOVERS = (".log", ".out", ".tmp", ".bak", ".orig")  # which are no work, as new files


def is_due(goal: Goal) -> bool:
    return goal["tree"] is not None and len(goal["baseline"]) < len(goal["checks"])


def start(session: str) -> None:
    step = steps.start("baseline", session)
    goals.update(session, lambda goal: {**goal, "baseline_step": step})


def wait(goal: Goal, settings: Settings) -> None:
    """For its step. The checks are the waiting oracle's from now on: they end with it, and at its time limit."""
    step = goal["baseline_step"]
    if not step or not processes.lives(step):
        return
    limit = settings["oracle.check_timeout"] * len(goal["checks"])
    with lifeline.on_death(["/bin/sh", "-c", f"kill {step['pid']:d}"]):
        if not times.until(lambda: not processes.lives(step), limit, every=0.1):
            programs.end(step, signal.SIGTERM, 5)


def tell(workspace: Workspace, name: str | None, trouble: str) -> None:
    session = workspace.session
    events.log(session, "auto", "oracle", trouble, ok=False)
    news: News = {"kind": "unjudged", "key": f"{workspace.goal['revision']}:{trouble[:40]}", "detail": f"{trouble}."}
    notify.once(workspace.settings, session, name, news, f"fleet-show {session[:8]}")


def keep(workspace: Workspace, results: list[CheckResult]) -> None:
    workspace.goal = {**workspace.goal, "baseline": results}
    goals.update(workspace.session, lambda now: {**now, "baseline": results} if workspace.is_wanted() else now)


def of_another_task(goal: Goal) -> list[CheckResult] | None:
    """Tasks that start from the same files need only one run."""
    for other in goals.of_tasks_on(goal["tree"] or "") if "task" in goal else []:
        same = other["checks"] == goal["checks"] and other["task"] != goal["task"] and not is_due(other)
        if same and os.path.isdir(other["cwd"]) and folder_of(other) == folder_of(goal):
            return other["baseline"]
    return None


def folder_of(goal: Goal) -> str:
    return os.path.relpath(goal["cwd"], checkouts.root(goal["cwd"]))


def run(workspace: Workspace, name: str | None) -> None:
    with workspace.turn_to_check():
        if results := of_another_task(workspace.goal):
            keep(workspace, results)
        else:
            run_in_copy(workspace, name)


def run_in_copy(workspace: Workspace, name: str | None) -> None:
    with copies.of(workspace.site) as copy:
        work = workspace.work()
        Undo(work.changes + work.inherited, {}, ignored.new_code(workspace, work)).apply(copy, workspace.objects)
        site = copy.site()
        for check in workspace.goal["checks"][len(workspace.goal["baseline"]) :]:
            result = workspace.run(check, site)
            keep(workspace, [*workspace.goal["baseline"], result])
            if verdicts.cannot_start(result):
                why = brief(result["output"][-400:])
                tell(workspace, name, f"Its check {secrets.quoted(check)} cannot start: {why}")


def what_happened(workspace: Workspace, work: Work, others: set[str]) -> Finding:
    """Once the checks pass. `others` are the paths that another session changed."""
    changed = [one for one in work.changes if not workspace.output.has(one.path) and one.path not in others]
    changed = [one for one in changed if one.old or not one.path.endswith(LEFTOVERS)]
    mended = [result["command"] for result in workspace.goal["baseline"] if result["status"] != 0]
    said = [f"{counted(len(changed), 'file')} changed"] if changed else []
    if mended and (changed or not trials.in_vain(workspace, work, "change")):
        said.append(f"{mended[0]} failed before")
    if said:
        return verdicts.finding("change", "done", ", and ".join(said))
    return verdicts.finding("change", "blocked", "nothing has changed, and no check has gone from failing to passing")
