"""A session starts, or ends."""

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


def follow_move(hook: Hook) -> bool:
    """Whether this is the background job that a conversation has moved to. A scan has the store follow it."""
    before = [old for old, new in registry.moves(accounts.current()).items() if new == hook.session]
    if before:
        from fleet.sessions import scan  # noqa: PLC0415 - 6 ms
        from fleet.setup import config  # noqa: PLC0415 - 1 ms

        scan.read(config.for_hook(), scan.NEVER, before)
    return bool(before)


def start(hook: Hook) -> None:
    if hook.is_compaction:
        return
    if greeting.is_second_writer(hook):
        hook.tell(person=greeting.second_writer_warning(hook.session))
        return
    from fleet.agents.claude import launch  # noqa: PLC0415 - 19 ms, for psutil, which an end does not need

    if notes.starting(hook.session):  # in case the step that starts it is killed
        runs.note_opened(hook.session, processes.identify(hook.pid))
    moved = hook.is_fork and follow_move(hook)
    seen = launch.observe(hook.pid, accounts.current(), in_its_hook=True) if hook.pid else None
    if seen and hook.is_clear:
        from fleet.actions import launches  # noqa: PLC0415 - 6 ms
        from fleet.setup import config  # noqa: PLC0415 - 1 ms

        seen = launches.after_clear(seen, hook.session, config.for_hook())
    # A background job and a script's run keep the launch that the conversation had.
    keeps = (hook.scripted or hook.in_background) and notes.launch(hook.session)
    notes.put_start(hook.session, time.time(), None if keeps else seen)
    original = launch.forked_from(hook.pid) if hook.is_fork and not moved else None
    if original and notes.has_started(original):
        presence.note(original, "ended", "you forked it")
    greeting.on_start(hook)


def end(hook: Hook) -> None:
    if greeting.is_second_writer(hook) or hook.session in registry.moves(accounts.current()):
        return
    now, what = time.time(), hook.exit_by_person
    meant = what or hook.scripted or intent_behind(intents.of(hook.session, now - KEY_LIFETIME), "exit", now)
    notes.put_end(hook.session, {"how": "exit" if meant else "lost", "at": now})
    if what:
        presence.note(hook.session, "ended", what)
