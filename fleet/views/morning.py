"""The morning page, and the doctor's findings."""

import time
from collections.abc import Iterator

from fleet import Json
from fleet.model.rules import state
from fleet.system import text, times
from fleet.views import detail, table


def few(items: list[str], most: int = 5) -> str:
    return "; ".join(items[:most]) + (f"; and {len(items) - most} more" if len(items) > most else "")


def facts(session: Json) -> Iterator[tuple[str, str]]:
    report, job, now = session["report"], session["job"] or {}, time.time()
    for at, why in report["starts"]:
        yield "unattended", f"{times.clock(times.epoch(at), now)} {why}"
    yield "ended", report["ended"] or ""
    if job.get("status") in ("pending", "failed"):
        due = f", due {times.clock(times.epoch(job['due']), now)}" * (job["status"] == "pending" and not job["held"])
        yield "job", f"{job['status']}{due}: {job['reason']}"
    yield from detail.goal_facts(session["goal"])
    yield from ((f"claims {name.lower()}", body) for name, body in report["claims"].items())
    yield "claims", state.brief(report["said"] or "")
    yield "commits", few(report["commits"])
    yield "changed", few(report["files"], 8)
    yield "denied", few(report["denied"])
    yield "trouble", few([one for one in report["refusals"] if job.get("reason", "\0") not in one])
    night = f"{report['spent']:,} output tokens unattended, " if report["spent"] is not None else ""
    yield "spent", f"{night}{session['output_tokens']:,}{'' if night else ' output tokens'} in all"
    if report["needs_you"]:
        short = (f"{session['host']}:" if session["host"] else "") + session["id"][:8]
        yield "next", f"fleet-schedule {short} --at now" if job.get("held") else f"fleet-show {short}"


def page(sessions: list[Json], since: float, colour: bool) -> Iterator[str]:
    urgent = sum(session["report"]["needs_you"] for session in sessions)
    count = f"{len(sessions)} session{'s' * (len(sessions) != 1)}"
    yield f"The last {times.span(since)}: {count}, {urgent or 'none'} waiting for you."
    heading = ""
    for session in sorted(sessions, key=lambda s: (not s["report"]["needs_you"], state.STATES.index(s["state"]))):
        if urgent and heading != (heading := "Needs you" if session["report"]["needs_you"] else "The rest"):
            yield from ("", text.paint(heading, "bold", colour))
        yield from ("", f"{table.title(session, colour)}  {table.project_of(session)}")
        yield f"  {text.line(session['reason'])}"
        for label, body in facts(session):
            for number, line in enumerate([line for line in body.splitlines() if line.strip()][:12]):
                yield f"  {text.paint(('' if number else label).ljust(15), 'dim', colour)}{text.line(line)}"


def finding(found: Json, colour: bool) -> Iterator[str]:
    mark = text.paint("✓", "green", colour) if found["ok"] else text.paint("✗", "red", colour)
    where = f"{found['host']}: " if found.get("host") else ""
    yield f"{mark} {text.line(found['check']):<10} {text.line(where + found['detail'])}"
    if found["hint"]:
        yield f"{'fix:':>12} {text.line(found['hint'])}"
