"""Bring a task's status in line with its session: close its process, commit its work, and so free its slot."""

from fleet.actions import end
from fleet.actions.act import Act, perform
from fleet.backlog import deliver, status
from fleet.backlog.home import checkout_of
from fleet.backlog.work import Work, present_worktree
from fleet.git import branches
from fleet.git import commands as git
from fleet.goals import oracle
from fleet.model import hints
from fleet.model.facts import Facts
from fleet.model.rules import busy, line, presence, standing
from fleet.model.rules import runs as run_rules
from fleet.model.rules import tasks as task_rules
from fleet.model.settings import Settings
from fleet.model.task import Redo, Standing, Task
from fleet.night import attendance, cutoffs, runs, situation
from fleet.sessions import scan
from fleet.store import goals, intents, tasks
from fleet.store.database import StoreError
from fleet.system import errors
from fleet.system.errors import FleetError

MOST_IN_VAIN = 2  # repairs in a row that bring nothing new from the target


def standing_of(facts: Facts, settings: Settings) -> Standing:
    person = presence.last_sign(facts, intents.of(facts["session"]["id"]))
    return standing.of(facts, person, situation.wanted_job(facts, settings) is not None, settings)


def mark_of(found: Standing, facts: Facts) -> str:
    """The same for as long as nothing new has happened in the session."""
    goal = facts["notes"]["goal"]
    return f"{found['status']} {goal['verdict']['at'] if goal and goal['verdict'] else ''} {found['reason'][:60]}"


def is_behind(task: Task, facts: Facts, settings: Settings) -> bool:
    if task["closed"] or task["status"] == "queued":
        return False
    found = standing_of(facts, settings)
    if found["status"] == "running":  # a session that the person only reopens is not at work
        return task["status"] != "running" and (busy.is_working(facts["session"]) or bool(line.in_line(facts["jobs"])))
    return task["status"] == "running" or mark_of(found, facts) != task["judged"]


def close_session(act: Act, why: str) -> None:
    """Its process too, if that is fleet's own and nobody has touched it."""
    attendance.catch_up(act)
    run = run_rules.unattended(act.facts)
    if not run or busy.is_busy(act.session) or line.in_line(act.facts["jobs"]):
        return
    if run_rules.owns_process(run, act.session) and not cutoffs.touched(act):
        end.terminate(act, act.known_process())
    if not run["finished"]:
        runs.finish(act.id, run, why)


def with_delivery(task: Task, found: Standing, facts: Facts, settings: Settings) -> Task:
    if goal := facts["notes"]["goal"]:  # which may have been amended
        task = {**task, "terms": {**task["terms"], "goal": goal["goal"], "checks": goal["checks"]}}
    tests = found["reason"] if found["status"] == "blocked" else None
    try:
        delivered = deliver.run(task, facts["session"]["cwd"], tests, settings)
    except StoreError:
        raise
    except Exception as error:
        fault = errors.explain(error)
        if isinstance(error, deliver.Unresolved) and task["in_vain"] < MOST_IN_VAIN:
            why = f"Your work cannot be committed, as {error}. Resolve them."
            redo: Redo = {"why": why, "target": None, "check": None, "afresh": False}
            task = {**task, "redo": redo, "in_vain": task["in_vain"] + 1}
            return status.put(task, "queued", str(error))
        return status.put(task, "blocked", str(fault), fault.hint or hints.LAND)
    # Whatever happens in its worktree from now on is the person's doing, and no verdict on that prompts the agent.
    goals.update(facts["session"]["id"], lambda goal: {**goal, "drive": False, "taken_over": "its work was committed"})
    task = {**task, "delivered": delivered}
    if delivered["doubt"]:
        return status.put(task, "blocked", delivered["doubt"], hints.LAND)
    return status.put(task, "done", found["reason"])


def settle(task: Task, settings: Settings) -> Task:
    """Under the task's lock."""
    act = Act(settings, task["session"] or "", "auto")
    act.look()
    found = standing_of(act.facts, settings)
    if found["status"] != "running":
        perform(act, lambda act: close_session(act, f"its task is {found['status']}"), patience=20)
        act.look()
        found = standing_of(act.facts, settings)
    task = {**tasks.get(task["task"]), "judged": mark_of(found, act.facts), "delivered": None}
    if found["deliver"]:
        return with_delivery(task, found, act.facts, settings)
    return status.put(task, found["status"], found["reason"], found["hint"])


def if_behind(task: Task, settings: Settings) -> Task:
    """Under the task's lock."""
    facts = scan.facts_of(settings, task["session"]) if task["session"] else None
    return settle(task, settings) if facts and is_behind(task, facts, settings) else task


def has_changed(task: Task, settings: Settings) -> bool:
    """Its worktree or its terms, since they were judged."""
    work, delivered = Work(task, settings), task["delivered"]
    if delivered and git.head(work.worktree["path"]) != delivered["commit"]:
        return True
    verdict = work.goal["verdict"]
    if delivered and not verdict:
        return True
    judged = delivered["tree"] if delivered else verdict and verdict["tree"]
    return bool(judged and work.has_changed(judged, work.tree_now()))


def for_landing(task: Task, settings: Settings) -> Task:
    """Under the task's lock. What lands is what is there now, judged and committed."""
    task = if_behind(task, settings)
    worktree, delivered = task["worktree"], task["delivered"]
    if not task["session"] or not worktree or task["status"] not in task_rules.UNREVIEWED:
        return task
    if not present_worktree(task):
        if delivered and branches.tip(checkout_of(task), worktree["branch"]) not in (None, delivered["commit"]):
            raise FleetError(f"{worktree['branch']} has commits that were not judged", hints.RETRY)
        return task
    if has_changed(task, settings):
        oracle.judge_again(task["session"], settings)
        return settle(task, settings)
    return settle(task, settings) if task["status"] == "blocked" and not delivered else task
