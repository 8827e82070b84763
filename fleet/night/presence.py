"""Act on a sign of the person, who outranks the automation. model/rules/presence.py says what each sign ends."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.model.rules import presence as rules
from fleet.night import queue, runs
from fleet.store import database, events, goals, intents, notes

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.presence import Sign, SignKind


def end_driving(session: str, sign: Sign) -> None:
    """The person has the session now, until they give --drive again."""
    why = rules.why_driving_ended(sign)
    with database.Transaction():
        goal = goals.get(session)
        if goal and goal["drive"]:
            goals.put(session, {**goal, "drive": False, "taken_over": why})
            events.log(session, "human", "drive", f"ended, as {why}")


def note(session: str, kind: SignKind, what: str) -> None:
    """A sign that a hook or a command sees as it happens."""
    sign: Sign = {"kind": kind, "at": time.time(), "what": what}
    with database.Transaction():
        if rules.cancels_jobs(kind):
            before = notes.presence(session)
            prompted = before["prompted"] if before else 0
            notes.put_presence(session, {"sign": sign, "prompted": sign["at"] if rules.is_prompt(kind) else prompted})
            queue.cancel(session, what, sign["at"])
        if rules.ends_driving(kind):
            end_driving(session, sign)
    runs.hand_back(session, sign)


def catch_up(facts: Facts) -> bool:
    """Take in what hooks missed, from the transcript. Tells whether there was anything."""
    session, missed = facts["session"]["id"], runs.begin_missed(facts)
    if missed:
        facts = {**facts, "notes": {**facts["notes"], "run": missed}}
    if not facts["notes"]["run"] and not facts["notes"]["goal"]:
        return False
    given = intents.of(session)
    take_over, came_back = rules.take_over(facts, given), rules.return_to_run(facts, given)
    if take_over:
        end_driving(session, take_over)
    if came_back:
        runs.hand_back(session, came_back)
    return bool(missed or take_over or came_back)
