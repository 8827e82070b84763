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
    from fleet.model.presence import Intent, Sign


def is_from_timer(hook: Hook, recent: list[Intent]) -> bool:
    from fleet.agents.claude import timers  # noqa: PLC0415 - 1 ms

    return timers.sent_prompt(hook.transcript, hook.pid, max((one["seen"] or 0 for one in recent), default=0))


def by_the_person(hook: Hook, sign: Sign, automated: bool) -> None:
    if automated:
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
    # Most sessions have nothing automatic going on, and then a prompt writes nothing.
    automated = bool((goal and goal["drive"]) or runs.get(hook.session) or jobs.has_any(hook.session))
    if intent:
        intents.mark_seen(intent["number"], now)
    elif hook.is_auto_continue or hook.is_notice or (automated and is_from_timer(hook, recent)):
        automatic(hook, hook.is_auto_continue, now)
        return
    starts_session = goal is not None and goal["unprompted"]
    if starts_session:
        goals.update(hook.session, lambda before: {**before, "unprompted": False})
    if sign := rules.prompt_sign(intent, now, starts_session):
        by_the_person(hook, sign, automated)
    else:
        automatic(hook, False, now)
