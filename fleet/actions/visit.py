"""Bring a session before the person, or take it out of their sight."""

import time

from fleet import goals
from fleet.actions import start
from fleet.actions.act import Act, Outcome
from fleet.night import queue, runs
from fleet.store import database as store


def attach(act: Act, watch: bool, background: bool) -> Outcome:
    reopened = not act.session["process"]
    if reopened:
        command = start.plan(act)
        if act.dry_run:
            return Outcome("resume", "would reopen it")
        start.reopen(act, command, None)
        act.look()
    if background:
        act.known_process()
        return Outcome("resume" if reopened else None, "reopened" if reopened else "it is live", act.command("attach"))
    with act.pane(to_type=False) as pane:
        if act.dry_run:
            return Outcome(pane.terminal, "would attach", pane.hint())
        then = pane.focus(watch)
    runs.update(act.id, own=None)
    if not watch:
        runs.person_is_back(act.id, "you took it over", time.time())
        goals.take_over(act.id, "you attached to it")
    return Outcome(pane.terminal, "reopened, and " * reopened + ("watching" if watch else "attached"), then=then)


def hide(act: Act, undo: bool, forget: bool) -> Outcome:
    verb = "shown again" if undo else "forgotten" if forget else "hidden"
    if act.dry_run:
        return Outcome(None, f"would be {verb}")
    with store.Transaction():
        if forget:
            goals.remove(act.id)
            queue.cancel(act.id, "you forgot it", time.time(), prompts_too=True)
            # Without its launch, a later resume would lack the session's restrictions.
            store.run("DELETE FROM notes WHERE id = ? AND key NOT IN ('launch', 'starting')", act.id)
            store.run("DELETE FROM events WHERE id = ?", act.id)
            runs.person_did(act.id, "you forgot it")
        store.put(act.id, "hidden", None if undo else time.time())
    return Outcome(None, verb, None if undo else act.command("hide", "--undo"))
