"""One session in full, and its conversation."""

from __future__ import annotations

import time
from collections.abc import Iterator

from fleet import TYPE_CHECKING
from fleet.actions import replies
from fleet.agents.claude import accounts
from fleet.agents.claude import conversation as words
from fleet.model.event import Event
from fleet.model.goal import CheckResult, GoalRecord, VerdictKind
from fleet.model.rules import verdicts
from fleet.model.session import Session
from fleet.store import events
from fleet.system import paths, text, times
from fleet.views import request, table

if TYPE_CHECKING:
    from fleet.system.text import Style

FINDINGS: dict[VerdictKind, str] = {
    "done": "verified",
    "progress": "not met",
    "rejected": "failed",
    "blocked": "in doubt",
}
OUTPUT_LINES, EVENTS = 8, 10

Labelled = tuple[str, str | None]  # a label, and its text if it has any


def block(title: str, body: str, colour: bool, style: Style) -> Iterator[str]:
    yield text.paint(text.line(title), style, colour)
    for line in text.prose(body).split("\n"):
        yield f"  {line}".rstrip()


def section(title: str, body: str | None, colour: bool, style: Style = "bold") -> Iterator[str]:
    if body:
        yield ""
        yield from block(title, body, colour, style)


def handle_of(session: Session) -> str:
    """What names it in a command."""
    return f"{session['host']}:{session['id'][:8]}" if session["host"] else session["id"][:8]


def with_output(said: str, result: CheckResult | None) -> str:
    return "\n  ".join([said, *(result["output"].strip().splitlines()[-OUTPUT_LINES:] if result else [])])


def terms(goal: GoalRecord) -> Iterator[Labelled]:
    """What will be checked, while there is no verdict to say what was."""
    before = {result["command"]: result for result in goal["baseline"]}
    for check in goal["checks"]:
        if not (result := before.get(check)):
            yield "check", check
        elif verdicts.cannot_start(result):
            yield "check", with_output(f"{check} cannot start", result)
        else:
            yield "check", f"{check} ({'failed' if result['status'] else 'passed'} at the start)"
    yield "protected", ", ".join(goal["protect"])
    yield "hidden tests", paths.tilde(goal["hidden_tests"] or "")


def verdict_facts(goal: GoalRecord, handle: str) -> Iterator[Labelled]:
    age = "" if goal["current"] else ", for an earlier turn"
    yield (
        "verdict",
        f"{goal['verdict']}{', but its files have changed since' if goal['lapsed'] else age}: {goal['reason']}",
    )
    for finding in goal["findings"] or []:
        label = "opinion" if finding["about"] == "judge" else FINDINGS[finding["verdict"]]
        yield label, with_output(finding["detail"], finding["result"])
    yield from (("warning", warning) for warning in goal["warnings"] or [])
    yield "rests on", goal["rests_on"]
    if goal["tree"]:
        yield "tree", goal["tree"][:12]
        yield "the change", f"fleet-show {handle} --diff"
    if goal["lapsed"]:
        yield "judge again", f"fleet-oracle {handle} --again"
    elif goal["current"] and goal["verdict"] == "blocked":
        yield "accept it", f"fleet-oracle {handle} --accept"


def goal_facts(goal: GoalRecord, handle: str) -> Iterator[Labelled]:
    """The goal, and what the oracle verified."""
    yield "goal", goal["goal"]
    yield "done when", goal["done_when"]
    yield "rubric", goal["rubric"]
    yield "may change", ", ".join(goal["may_change"])
    used = [f"{goal['cycles']} of {goal['max_cycles']} cycles", f"{goal['spent']:,} of {goal['budget']:,} tokens"]
    if goal["retries"]:
        used.append(f"{goal['retried']} of {goal['retries']} retries")
    yield "used", ", ".join([*used, "driven"] if goal["drive"] else used)
    yield "halted", goal["halted"]
    yield "unjudged", goal["unjudged"]
    yield "taken over", goal["taken_over"]
    yield from verdict_facts(goal, handle) if goal["verdict"] else terms(goal)


def top(session: Session, colour: bool) -> Iterator[str]:
    """The state and, at a gate, the whole request."""
    yield table.title(session, colour)
    yield from request.lines(session, colour) or [text.line(session["reason"])]


def plain_facts(session: Session, now: float) -> Iterator[Labelled]:
    process, job, account, active = session["process"], session["job"], session["account"], session["last_activity"]
    yield "id", session["id"]
    yield "tmux", " ".join(table.window_of(session)).strip()
    yield "host", session["host"]
    if account and accounts.label(account) != "default":
        yield "account", paths.tilde(account)
    yield "directory", paths.tilde(session["cwd"] or "")
    yield "branch", session["branch"]
    yield "model", session["model"]
    yield "mode", session["permission_mode"]
    if process:
        yield "process", f"{process['pid'] or '?'}, {process['status']}"
    if active:
        yield "active", f"{times.span(now - times.epoch(active))} ago"
    if job:
        yield "job", f"{job['status']}, due {times.clock(times.epoch(job['due']), now)}: {job['reason']}"
    yield "output", f"{session['output_tokens'] or 0:,} tokens"


def page(session: Session, colour: bool) -> Iterator[str]:
    session, now = words.whole(session), time.time()
    goal, tool, failure = session["goal"], session["tool"], session["failure"]
    yield from top(session, colour)
    if gate := session["gate"]:
        commands = replies.approval(handle_of(session), gate), replies.denial(handle_of(session), gate)
        yield from section("To answer", "\n".join(filter(None, commands)), colour)
    if session["title"] != session["name"]:
        yield from section("Title", session["title"], colour)
    if goal:
        facts = [f"{label}: {body}" for label, body in goal_facts(goal, handle_of(session)) if body]
        yield from section("Goal", "\n".join(facts), colour)
    if tool:
        yield from section(f"Running: {tool['name']}", tool["summary"], colour)
    if failure:
        yield from section("Failure", failure["message"], colour, "red")
    yield from section("Last prompt", session["last_prompt"], colour)
    yield from section("Last reply, which is only its claim" if goal else "Last reply", session["last_reply"], colour)
    yield ""
    for label, body in plain_facts(session, now):
        if body:
            yield text.paint(label.ljust(10), "dim", colour) + text.line(str(body))
    latest = [] if session.get("demo") else events.since(0, [session["id"]])[-EVENTS:]
    yield from section("Events", "\n".join(event_line(event, now) for event in latest), colour)


def event_line(event: Event, now: float) -> str:
    action = event["action"] if event["ok"] else f"{event['action']} ✗"
    return f"{times.clock(times.epoch(event['at']), now)} {event['actor']} {action}: {text.line(event['detail'])}"
