"""Any records as text: each kind in the form that suits it."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fleet import TYPE_CHECKING
from fleet.model.event import Result
from fleet.model.job import JobRecord
from fleet.model.quota import QuotaRecord
from fleet.model.rules import state
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.sessions import piped
from fleet.system import records, text, times
from fleet.views import backlog, quota, table

if TYPE_CHECKING:
    from fleet.model.task import TaskRecord

TIME, UUID = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"), re.compile(r"\w{8}(-\w{4}){3}-\w{12}")


def cell(value: object, now: float) -> str:
    if not isinstance(value, str):
        return "-" if value is None else text.line(json.dumps(value, ensure_ascii=False))
    if TIME.fullmatch(value):
        return times.clock(times.epoch(value), now)
    return value[:8] if UUID.fullmatch(value) else text.line(value[:1000])


def job_columns(job: JobRecord) -> dict[str, object]:
    name = job.get("name") or job["id"][:8]
    return {
        "job for": f"{job['host']}/{name}" if job.get("host") else name,
        "kind": job["kind"],
        "status": job["status"],
        "due": job["due"],
        "attempts": job["attempts"],
        "reason": job["reason"],
    }


class Page:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.columns, self.colour = settings, text.columns(), text.colourful()
        self.sessions: list[table.Row] = []
        self.tasks: list[TaskRecord] = []
        self.quotas: dict[tuple[str | None, str], str] = {}
        self.grids: dict[tuple[str, ...], list[list[str]]] = {}

    def take(self, record: Any) -> list[str]:
        """Keep a record for its table, or return its lines if it belongs to a stream. Its fields tell its kind."""
        if piped.is_session(record):
            self.tasks += map(backlog.task_from, record.get("backlog", []))
            return self.session(piped.session_from(record))
        if record.keys() >= {"action", "ok", "via"}:
            return list(self.result(record))
        if backlog.is_task(record):
            self.tasks.append(backlog.task_from(record))
        elif record.keys() >= {"account", "five_hour", "seven_day", "at"}:
            self.quota(record)
        elif record.keys() >= {"status", "due", "attempts"}:
            self.other(job_columns(record))
        elif record:
            self.other(record)
        return []

    def session(self, session: Session) -> list[str]:
        now, reading = time.time(), session["quota"]
        row = table.row(session if "state" in session else state.add(session, self.settings, now), self.settings, now)
        if "previous" in session:
            clock = time.strftime("%H:%M:%S ")
            return [clock + table.Layout([], self.columns - len(clock), self.colour).line(row)]
        self.sessions.append(row)
        if reading and (reading["five_hour"] or reading["seven_day"]):
            self.quota({**reading, "host": session["host"]})
        return []

    def quota(self, reading: QuotaRecord) -> None:
        several = len(self.settings["scan.config_dirs"]) > 1
        self.quotas[reading.get("host"), reading["account"]] = quota.line(reading, several, time.time())

    def other(self, record: Mapping[str, object]) -> None:
        now = time.time()
        self.grids.setdefault(tuple(record), []).append([cell(value, now) for value in record.values()])

    def result(self, result: Result) -> Iterator[str]:
        subject = cell(result.get("name") or result.get("id") or result["via"] or "", 0)
        deed = f"{result['action']} {subject}".strip()
        yield f"{text.tick(result['ok'], self.colour)} " + text.line(f"{deed}: {result['detail']}")
        hint = result.get("hint")
        if hint and (not result["ok"] or result["action"] in ("spawn", "install")):
            yield text.paint(f"  {text.line(hint)}", "dim", self.colour)

    def grid(self, fields: tuple[str, ...], rows: list[list[str]]) -> Iterator[str]:
        header = [text.line(name).upper() for name in fields]
        widths = [max(map(text.width, column)) for column in zip(header, *rows, strict=True)]
        while sum(widths) + 2 * (len(widths) - 1) > self.columns and max(widths) > 4:
            widths[widths.index(max(widths))] -= 1

        def line(row: list[str]) -> str:
            return text.fit("  ".join(map(text.fit, row, widths)).rstrip(), self.columns).rstrip()

        yield text.paint(line(header), "dim", self.colour)
        yield from map(line, rows)


def show(settings: Settings, unfolded: bool = False, beside: Iterable[TaskRecord] = ()) -> bool:
    """`beside` are tasks for under the sessions, of which the first few are listed. False if there is neither."""
    page = Page(settings)
    for streamed in records.read(page.take):
        records.show(streamed)
    if page.sessions:
        records.show(table.lines(page.sessions, page.columns, page.colour, unfolded))
    if tasks := page.tasks or list(beside):
        most = None if page.tasks or unfolded else backlog.SHOWN_BESIDE_SESSIONS
        records.show([*([""] if page.sessions else []), *backlog.lines(tasks, page.columns, page.colour, most)])
    records.show(text.fit(line, page.columns).rstrip() for line in page.quotas.values())
    for fields, rows in page.grids.items():
        records.show(page.grid(fields, rows))
    return bool(page.sessions or tasks)
