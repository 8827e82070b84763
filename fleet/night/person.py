"""The commands with which a person steps in, and what each ends of the automation."""

import os
import time
from contextlib import suppress

from fleet.actions import end, launches, send, start
from fleet.actions.act import Act
from fleet.actions.results import Outcome
from fleet.agents.claude import cache
from fleet.goals import wording
from fleet.model.remote import AttachOrder, HideOrder, SendOrder
from fleet.model.rules import busy, line
from fleet.model.rules import tasks as task_rules
from fleet.model.rules.goals import between_cycles
from fleet.night import presence, queue, wake
from fleet.store import database, events, goals, jobs, notes, requests, runs, tasks
from fleet.system import paths


def prompt(act: Act, order: SendOrder) -> Outcome:
    """With no text: the oracle's objection on drift, and else the last prompt again."""
    goal = act.session["goal"]
    if order["text"] is not None:
        return send.send(act, order["text"], order)
    if goal and act.session["state"] == "drift":
        return send.send(act, wording.objection(goal), order)
    return send.repeat(act, order)


def stop(act: Act) -> Outcome:
    """Between two cycles there is no turn to stop, but there is the driving."""
    cycle_waits = any(job["kind"] == "cycle" for job in line.in_line(act.facts["jobs"]))
    if busy.finished_turn(act.facts) and (cycle_waits or between_cycles(act.facts, act.settings)):
        if act.dry_run:
            return Outcome(None, "would end its driving")
        presence.note(act.id, "ended", "you stopped it")
        return Outcome(None, "ended its driving, between two turns", act.command("goal", "--drive"))
    return end.stop(act, pressed=lambda: presence.note(act.id, "ended", "you stopped its turn"))


def end_all(session: str, what: str) -> None:
    queue.cancel(session, what, time.time(), prompts_too=True)
    presence.note(session, "ended", what)


def kill(act: Act, discard_draft: bool, unless_draft: bool = False) -> Outcome:
    process = end.killable(act)
    if process and unless_draft:
        end.check_no_draft(act)
    draft = end.draft_to_keep(act, discard_draft) if process else ""
    if act.dry_run:
        return end.kill(act, process, draft)
    end_all(act.id, "you killed it")
    return end.kill(act, process, draft)._replace(then=lambda: wake.backlog_for(act.id))


def attach(act: Act, order: AttachOrder) -> Outcome:
    dead = not act.session["process"]
    plainly = f" with no flags, as {start.NO_LAUNCH}" if dead and not launches.of_dead(act.facts) else ""
    if dead:
        command = start.plan(act, without_launch=True)
        if act.dry_run:
            return Outcome("resume", f"would reopen it{plainly}")
        start.reopen(act, command)
    if order["background"]:
        act.known_process()
        return Outcome(
            "resume" if dead else None, f"reopened{plainly}" if dead else "it is live", act.command("attach")
        )
    with act.pane(to_type=False) as pane:
        if act.dry_run:
            return Outcome(pane.terminal, "would attach", pane.hint())
        then = pane.focus(order["watch"])
    if order["watch"]:
        runs.update(act.id, lambda run: {**run, "own": None})
    else:
        presence.note(act.id, "attached", "you took it over")
    done = "watching" if order["watch"] else "attached"
    return Outcome(pane.terminal, f"reopened{plainly}, and {done}" if dead else done, then=then)


def forget(act: Act) -> None:
    """Remove every word of the session's from fleet's files."""
    session, run = act.id, act.facts["notes"]["run"] or runs.retired(act.id)
    goals.remove(session)
    with database.Transaction():
        notes.forget(session)
        end_all(session, "you forgot it")
        events.forget(session)
        jobs.forget(session)
        requests.forget(session)
        for task in tasks.of_sessions([session]):
            tasks.put(task_rules.forgotten(task, time.time()))
    for known_as in filter(None, (session, act.facts["notes"]["moved_from"])):
        paths.drop_from_logs(known_as[:8])
        cache.forget(act.session["account"], known_as)
        if run:
            with suppress(FileNotFoundError):
                os.unlink(paths.ledger_file(run["cwd"], known_as))
    database.wipe()


def hide(act: Act, order: HideOrder) -> Outcome:
    done = "forgotten" if order["forget"] else "hidden"
    if order["undo"]:
        done = "shown again"
    if act.dry_run:
        return Outcome(None, f"would be {done}")
    if order["forget"]:
        forget(act)
    notes.put_hidden(act.id, None if order["undo"] else time.time())
    return Outcome(None, done, None if order["undo"] else act.command("hide", "--undo"))
