"""The morning in full, and the doctor's findings."""

import sys
import time
from collections.abc import Iterable, Iterator

from fleet.model.event import Finding
from fleet.model.job import JobRecord
from fleet.model.rules import state
from fleet.model.session import Session
from fleet.model.task import TaskRecord
from fleet.system import secrets, text, times
from fleet.views import backlog, detail, table
from fleet.views.detail import Labelled

MOST_LINES = 12  # under one label


def few(items: list[str], most: int = 5) -> str:
    return text.few(items, most, "; ")


def job_text(job: JobRecord, now: float) -> str:
    if job["status"] == "pending" and not job["held"]:
        return f"pending, due {times.clock(times.epoch(job['due']), now)}: {job['reason']}"
    return f"{job['status']}: {job['reason']}"


def spent_text(session: Session) -> str:
    unattended, total = session["report"]["spent"], session["output_tokens"]
    if unattended is None:
        return f"{total:,} output tokens in all"
    return f"{unattended:,} output tokens unattended, {total:,} in all"


def next_command(session: Session) -> str:
    name = detail.handle_of(session)
    job = session["job"]
    return f"fleet-schedule {name} --at now" if job and job["held"] else f"fleet-show {name}"


def facts(session: Session) -> Iterator[Labelled]:
    report, job, now = session["report"], session["job"], time.time()
    why = report.get("why") or ""
    yield "waits", why
    for at, start in report["starts"]:
        yield "unattended", f"{times.clock(times.epoch(at), now)} {start}"
    if report["ended"] and report["ended"] not in why:
        yield "ended", report["ended"]
    if job and job["status"] in ("pending", "failed") and job["reason"] not in why:
        yield "job", job_text(job, now)
    if session["goal"]:
        yield from detail.goal_facts(session["goal"], detail.handle_of(session))
    for name, body in report["claims"].items():
        yield f"claims {name.lower()}", body
    yield "claims", text.brief(report["said"] or "")
    yield "commits", few(report["commits"])
    yield "changed", few(report["files"], 8)
    yield "denied", few(report["denied"])
    yield "trouble", few([one for one in report["refusals"] if not (job and job["reason"] in one)])
    yield "spent", spent_text(session)
    if report["needs_you"]:
        yield "next", next_command(session)


def entry(session: Session, colour: bool) -> Iterator[str]:
    yield ""
    yield f"{table.title(session, colour)}  {table.project_of(session)}"
    yield f"  {text.line(session['reason'])}"
    yield from labelled(facts(session), colour)


def labelled(about: Iterable[Labelled], colour: bool) -> Iterator[str]:
    for label, body in about:
        lines = [line for line in (body or "").splitlines() if line.strip()]
        for number, line in enumerate(lines[:MOST_LINES]):
            margin = label if number == 0 else ""
            yield f"  {text.paint(margin.ljust(15), 'dim', colour)}{text.line(line)}"


def task_entry(task: TaskRecord, colour: bool) -> Iterator[str]:
    yield ""
    yield f"{backlog.mark(task['status'], colour).rstrip()}  {backlog.name_of(task)}  {backlog.place_of(task)}"
    about: list[Labelled] = [
        ("goal", secrets.mask(task["goal"])),
        ("why", task["reason"]),
        ("change", backlog.size_text(task["size"])),
    ]
    yield from labelled([*about, ("conflicts with", ", ".join(task["conflicts_with"])), ("next", task["hint"])], colour)


def page(sessions: list[Session], tasks: list[TaskRecord], since: float, colour: bool) -> Iterator[str]:
    ordered = sorted(sessions, key=lambda session: state.STATES.index(session["state"]))
    urgent = [session for session in ordered if session["report"]["needs_you"]]
    rest = [session for session in ordered if not session["report"]["needs_you"]]
    count = text.counted(len(sessions), "session")
    yield f"The last {times.span(since)}: {count}, {len(urgent) or 'none'} waiting for you."
    for heading, group in ("Needs you", urgent), ("The rest", rest):
        if urgent and group:
            yield ""
            yield text.paint(heading, "bold", colour)
        for session in group:
            yield from entry(session, colour)
    if tasks:
        yield ""
        yield from (text.paint(line, "bold", colour) for line in backlog.summary(tasks, text.columns(), False))
    for task in backlog.in_order(tasks):
        yield from task_entry(task, colour)


def finding(found: Finding, colour: bool) -> Iterator[str]:
    where = f"{found['host']}: " if "host" in found else ""
    detail = text.line(where + found["detail"])
    first, *more = text.wrap(detail, max(20, text.columns() - 13), len(detail)) if sys.stdout.isatty() else [detail]
    yield f"{text.tick(found['ok'], colour)} {text.line(found['check']):<10} {first}"
    yield from (" " * 13 + line for line in more)
    if found["hint"]:
        yield f"{'fix:':>12} {text.line(found['hint'])}"
