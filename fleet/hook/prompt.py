"""A prompt: whose is it, and what should the session know with it?"""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.hook import greeting
from fleet.model.rules import presence as rules
from fleet.store import goals, intents, jobs, runs
from fleet.system import processes

if TYPE_CHECKING:
    from fleet.agents.claude.hooks import Hook
    from fleet.model.presence import Sign


def by_the_person(hook: Hook, sign: Sign, driven: bool) -> None:
    """Most sessions have nothing automatic going on, and then a prompt writes nothing."""
    if driven or runs.get(hook.session) or jobs.has_any(hook.session):
        from fleet.night import presence  # noqa: PLC0415 - 1 ms

        presence.note(hook.session, sign["kind"], sign["what"])
    greeting.on_prompt(hook)


def automatic(hook: Hook, auto_continue: bool, now: float) -> None:
    from fleet.night import ledger  # noqa: PLC0415 - 1 ms
    from fleet.night.runs import AUTO_CONTINUED, begin  # noqa: PLC0415

    if auto_continue:
        begin(hook.session, hook.title, greeting.project(hook), {"at": now, "why": AUTO_CONTINUED})
    if runs.unattended(hook.session):
        holder = processes.identify(hook.pid)
        runs.update(hook.session, lambda run: {**run, "reminders": 0, "finished": None, "holder": holder})
        hook.tell(model=ledger.REMINDER)


def submit(hook: Hook) -> None:
    if greeting.is_second_writer(hook):
        hook.block(greeting.second_writer_warning(hook.session))
        return
    now, goal = time.time(), goals.get(hook.session)
    recent = intents.of(hook.session, now - rules.PROMPT_LIFETIME)
    intent = rules.intent_behind(recent, "prompt", now, hook.prompt_fingerprint)
    if intent:
        intents.mark_seen(intent["number"], now)
    elif hook.is_auto_continue or hook.is_notice:
        automatic(hook, hook.is_auto_continue, now)
        return
    starts_session = goal is not None and goal["unprompted"]
    if starts_session:
        goals.update(hook.session, lambda before: {**before, "unprompted": False})
    if sign := rules.prompt_sign(intent, now, starts_session):
        by_the_person(hook, sign, driven=goal is not None and goal["drive"])
    else:
        automatic(hook, False, now)
