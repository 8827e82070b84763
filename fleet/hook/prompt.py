"""UserPromptSubmit: whose prompt is this, and what should the session know with it?"""

import time

from fleet import Json, goals, hook
from fleet.agents.claude import messages
from fleet.hook import greeting
from fleet.night import runs
from fleet.store import database as store
from fleet.store import intents
from fleet.system import processes


def by_the_person(session: str, typed: bool) -> None:
    """Most sessions have nothing automatic going on, and then a prompt writes nothing."""
    if store.get(session, "run") or store.run("SELECT 1 FROM jobs WHERE id = ? LIMIT 1", session):
        runs.person_did(session, "you sent a new prompt", prompt=True)
    if typed and (goal := store.get(session, "goal")) and goal["drive"]:
        if goal["unprompted"] and not goal.get("started"):
            goals.update(session, started=True)
        else:
            goals.take_over(session, "you typed into it")


def submit(payload: Json) -> Json | None:
    session, prompt, now = payload["session_id"], payload["prompt"], time.time()
    if runs.held_by_another(session, hook.claude_pid()):
        return {"decision": "block", "reason": greeting.second_writer(session)}
    intent = intents.behind(session, "prompt", now, messages.as_typed(prompt))
    if intent:
        intents.seen(intent["n"], now)
    elif messages.is_auto_continue(prompt):
        runs.begin(session, hook.project(payload), payload.get("session_title"), "Claude Code continued by itself", now)
    automatic = intent["actor"] == "auto" if intent else messages.is_auto_continue(prompt) or messages.is_notice(prompt)
    if not automatic:
        by_the_person(session, typed=not intent)
        return greeting.on_prompt(payload)
    if not runs.unattended(session):
        return None
    from fleet.night.ledger import REMINDER

    runs.update(session, blocks=0, finished=None, holder=processes.mark(hook.claude_pid()))
    return hook.output(payload, additionalContext=REMINDER)
