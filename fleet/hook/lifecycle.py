"""A session starts, changes its model, or ends."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.agents.claude import accounts, registry
from fleet.hook import greeting
from fleet.model.rules.presence import KEY_LIFETIME, intent_behind
from fleet.night import presence
from fleet.store import intents, notes, runs
from fleet.system import processes

if TYPE_CHECKING:
    from fleet.agents.claude.hooks import Hook

MOVING = 60  # seconds that a move to a background job takes at most


def follow_moves(after: float | None, session: str) -> list[str]:
    """The ids that a scan finds the session under, and any that were active since. It has the store follow a move."""
    from fleet.sessions import scan  # noqa: PLC0415 - 6 ms
    from fleet.setup import config  # noqa: PLC0415 - 1 ms

    return list(scan.read(config.for_hook(), after or scan.NEVER, [session]))


def start(hook: Hook) -> None:
    if hook.is_compaction:
        return
    if greeting.is_second_writer(hook):
        hook.tell(person=greeting.second_writer_warning(hook.session))
        return
    from fleet.agents.claude import launch  # noqa: PLC0415 - 19 ms, for psutil, which an end does not need

    if notes.starting(hook.session):  # in case the step that starts it is killed
        runs.note_opened(hook.session, processes.identify(hook.pid))
    if hook.is_fork and hook.in_background:
        follow_moves(time.time() - MOVING, hook.session)
    seen = launch.observe(hook.pid, accounts.current(), in_its_hook=True) if hook.pid else None
    if seen and hook.is_clear:
        from fleet.actions import launches  # noqa: PLC0415 - 25 ms
        from fleet.setup import config  # noqa: PLC0415 - 1 ms

        seen = launches.after_clear(seen, hook.session, config.for_hook())
    # A background job and a script's run keep the launch that the conversation had.
    keeps = (hook.scripted or hook.in_background) and notes.launch(hook.session)
    notes.put_start(hook.session, time.time(), None if keeps else seen)
    original = launch.forked_from(hook.pid) if hook.is_fork and not notes.has_moved_here(hook.session) else None
    if original and notes.started_at(original):
        presence.note(original, "ended", "you forked it")
    greeting.on_start(hook)


def switch_model(hook: Hook) -> None:
    if hook.model_picked:
        notes.put_model(hook.session, {"value": hook.model_picked, "at": time.time()})


def end(hook: Hook) -> None:
    known_as = follow_moves(None, hook.session) if registry.has_jobs(accounts.current()) else []
    if greeting.is_second_writer(hook) or any(session != hook.session for session in known_as):
        return
    now, what = time.time(), hook.exit_by_person
    since = max(now - KEY_LIFETIME, notes.started_at(hook.session) or 0)  # an older intent was for the process before
    meant = what or hook.scripted or intent_behind(intents.of(hook.session, since), "exit", now)
    notes.put_end(hook.session, {"how": "exit" if meant else "lost", "at": now})
    if what:
        presence.note(hook.session, "ended", what)
