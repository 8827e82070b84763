"""A turn ends, well or in a failure. What follows is a step of its own, which the session does not wait for."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.hook import greeting
from fleet.model.rules import line
from fleet.night import ledger, runs
from fleet.store import goals, jobs, notes
from fleet.store import runs as stored

if TYPE_CHECKING:
    from fleet.agents.claude.hooks import Hook
    from fleet.model.run import Run

MOST_REMINDERS = 2


def follow_up(hook: Hook) -> None:
    from fleet.actions import steps  # noqa: PLC0415 - 10 ms, for subprocess

    steps.start("after-turn", hook.session)


def take_report(hook: Hook, run: Run, may_remind: bool) -> bool:
    """Put the turn's last words into the ledger. False if it has to go on, and give the three sections."""
    complete = ledger.complete(hook.last_words)
    # Of a turn that never gives them, its own last words say more than its answer to a reminder.
    if complete or not run["reminders"]:
        ledger.write(hook.session, hook.last_words)
    if complete or not may_remind or run["reminders"] >= MOST_REMINDERS:
        return True
    stored.update(hook.session, lambda now: {**now, "reminders": run["reminders"] + 1})
    hook.block(ledger.REMINDER)
    return False


def stop(hook: Hook) -> None:
    if greeting.is_second_writer(hook):
        return
    if hook.mode and not hook.scripted:
        notes.put_mode(hook.session, {"mode": hook.mode, "at": time.time()})
    run, goal = stored.unattended(hook.session), goals.get(hook.session)
    driven, goes_on = goal is not None and goal["drive"], hook.has_subagents_at_work
    # The judge reads a driven turn's last words, which the answer to a reminder would replace.
    if (run and not take_report(hook, run, may_remind=not driven and not goes_on)) or goes_on:
        return
    waiting = line.in_line(jobs.of(hook.session))
    if run and not driven and not any(job["status"] == "pending" and job["text"] for job in waiting):
        runs.finish(hook.session, run, "its turn is over")
    if goal or waiting:
        follow_up(hook)


def failure(hook: Hook) -> None:
    if not hook.subagent and not hook.scripted:
        follow_up(hook)
