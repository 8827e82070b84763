"""The morning's facts: one record per session that did or needs something. No model is asked."""

import time

from fleet.goals import lapse
from fleet.model.event import Event
from fleet.model.facts import Facts
from fleet.model.rules import attention, presence, state
from fleet.model.rules import tasks as task_rules
from fleet.model.run import Report, Run
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.night import ledger
from fleet.sessions import scan, windows
from fleet.store import events, goals, intents, runs, tasks
from fleet.system import times

MOST_REFUSALS = 3


def recent_run(facts: Facts, after: float) -> Run | None:
    run = facts["notes"]["run"] or runs.retired(facts["session"]["id"])
    return run if run and max(run["latest"], run["finished"] or 0) >= after else None


def entry(facts: Facts, automatic: list[Event], settings: Settings, after: float) -> Session:
    session = state.add(facts["session"], settings, time.time())
    run = recent_run(facts, after)
    written = runs.ledger(session["id"]) if run else None
    said = written["said"] if written else None
    claims = ledger.sections(said or "")
    dropped = attention.dropped(facts, presence.last_sign(facts, intents.of(session["id"])), settings)
    in_trouble = attention.is_in_trouble(session, settings)
    refusals = [
        one["detail"] for one in automatic if not one["ok"] and one["action"] not in ("notify", "oracle", "drive")
    ]
    report: Report = {
        "needs_you": in_trouble or dropped is not None,
        "why": None if in_trouble else dropped,
        "claims": claims,
        "said": None if claims else said or session["last_reply"],
        "starts": [(times.iso(one["at"]), one["why"]) for one in run["starts"] if one["at"] >= after] if run else [],
        "ended": run["why"] if run else None,
        "commits": written["commits"] if written else [],
        "files": written["files"] if written else [],
        "denied": [one["detail"].removeprefix(events.UNANSWERED) for one in automatic if one["action"] == "deny"],
        "spent": session["output_tokens"] - run["tokens"] if run and run["tokens"] is not None else None,
        "refusals": list(dict.fromkeys(refusals))[-MOST_REFUSALS:],
    }
    return {**session, "report": report}


def is_put_away(facts: Facts, automatic: list[Event], settings: Settings) -> bool:
    """Whether the person has hidden or forgotten it, and fleet has done nothing to it since."""
    hidden = facts["notes"]["hidden"] or 0
    worked_on = any(times.epoch(event["at"]) > hidden for event in automatic)
    return not worked_on and attention.stays_hidden(facts, settings, time.time())


def entries(settings: Settings, since: float) -> list[Session]:
    """What waits for the person is listed even if it is older than `since`."""
    after = time.time() - since
    automatic: dict[str, list[Event]] = {}
    for event in events.since(after):
        if event["id"] and event["actor"] == "auto":
            automatic.setdefault(event["id"], []).append(event)
    taken_on = {*automatic, *scan.with_active_jobs(), *runs.every_unattended(), *goals.being_driven()}
    gathered, found = scan.gather(settings, after, taken_on), []
    its_task = {task["session"]: task for task in tasks.of_sessions(gathered)}
    for session, facts in gathered.items():
        one = entry(lapse.review(facts, settings), automatic.get(session, []), settings, after)
        if (task := its_task.get(session)) and task["status"] != "running":  # whose status says more than its state
            needs_you = task_rules.is_stuck(task)
            one["report"] = {**one["report"], "needs_you": needs_you, "why": task["reason"] if needs_you else None}
        if is_put_away(facts, automatic.get(session, []), settings) and not one["report"]["why"]:
            continue
        if one["report"]["needs_you"] or session in automatic or facts["transcript"]["active"] >= after:
            found.append(one)
    windows.fill_in(found)
    return found
