"""Any records as text: each kind in the form that suits it."""

from __future__ import annotations

import gc
import time
from collections.abc import Mapping
from itertools import chain
from typing import Any

from fleet import TYPE_CHECKING
from fleet.model.rules import state
from fleet.sessions import piped
from fleet.system import records, text
from fleet.views import backlog, grid, layout, quota, table

if TYPE_CHECKING:
    from fleet.model.event import Result
    from fleet.model.job import JobRecord
    from fleet.model.quota import QuotaRecord
    from fleet.model.session import Session
    from fleet.model.settings import Settings
    from fleet.model.task import TaskRecord

GC_EVERY = 200_000  # new objects: the rows that are kept have no cycles to search for
# The fields that tell each kind of record.
RESULT, QUOTA, JOB = {"action", "ok", "via"}, {"account", "five_hour", "seven_day", "at"}, {"status", "due", "attempts"}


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
        self.quotas: dict[tuple[str | None, str], tuple[QuotaRecord, str]] = {}
        self.grids: dict[tuple[str, ...], list[tuple[object, ...]]] = {}

    def take(self, record: Any) -> list[str]:
        """Keep a record for its table, or return its lines if it belongs to a stream. Its fields tell its kind."""
        if self.grids and (rows := self.grids.get(tuple(record))):
            rows.append(tuple(record.values()))
            return []
        if piped.is_session(record):
            if "backlog" in record:
                self.tasks += map(backlog.task_from, record["backlog"])
            session = piped.session_from(record)
            if "state" not in record and "process" not in record:
                from fleet.sessions import choose  # noqa: PLC0415 - 15 ms

                session = choose.looked_up(self.settings, session)
            return self.session(session)
        if record.keys() >= RESULT:
            return self.result(record)
        if backlog.is_task(record):
            self.tasks.append(backlog.task_from(record))
        elif record.keys() >= QUOTA:
            self.quota(record)
        elif record.keys() >= JOB:
            self.other(job_columns(record))
        elif record:
            self.other(record)
        return []

    def session(self, session: Session) -> list[str]:
        now, reading = time.time(), session["quota"]
        if "state" not in session:
            session = state.add(session, self.settings, now)
        row = table.row(session, self.settings, now, self.columns)
        if "previous" in session:
            clock = time.strftime("%H:%M:%S ")
            return [clock + layout.Layout([], self.columns - len(clock), self.colour).line(row)]
        self.sessions.append(row)
        if reading and (reading["five_hour"] or reading["seven_day"]):
            self.quota({**reading, "host": session["host"]})
        return []

    def quota(self, reading: QuotaRecord) -> None:
        """Each session of an account has the same one."""
        whose, several = (reading.get("host"), reading["account"]), len(self.settings["scan.config_dirs"]) > 1
        if whose not in self.quotas or self.quotas[whose][0] != reading:
            self.quotas[whose] = reading, quota.line(reading, several, time.time())

    def other(self, record: Mapping[str, object]) -> None:
        self.grids.setdefault(tuple(record), []).append(tuple(record.values()))

    def result(self, result: Result) -> list[str]:
        subject = grid.short(str(result.get("name") or result.get("id") or result["via"] or ""))
        deed = f"{result['action']} {subject}".strip()
        lines = [f"{text.tick(result['ok'], self.colour)} " + text.line(f"{deed}: {result['detail']}")]
        hint = result.get("hint")
        if hint and (not result["ok"] or result["action"] in ("spawn", "install", "uninstall")):
            lines.append(text.paint(f"  {text.line(hint)}", "dim", self.colour))
        return lines

    def show_tables(self, unfolded: bool, most_tasks: int | None = None) -> None:
        columns, colour = self.columns, self.colour
        if self.sessions:
            records.show_at_once(layout.lines(self.sessions, columns, colour, unfolded))
        if self.tasks:
            gap = [""] if self.sessions else []
            records.show_at_once([*gap, *backlog.lines(self.tasks, columns, colour, most_tasks)])
        records.show(text.cut(line, columns) for _, line in self.quotas.values())
        for fields, rows in self.grids.items():
            records.show_at_once(grid.lines(fields, rows, columns, colour, time.time()))


def show(settings: Settings, unfolded: bool = False) -> None:
    """The records on stdin."""
    page = Page(settings)
    gc.set_threshold(GC_EVERY)
    for arrived in records.read_in_bulk(page.take):
        records.show_at_once(chain.from_iterable(arrived))
    page.show_tables(unfolded)


def show_fleet(settings: Settings, sessions: list[Session], tasks: list[TaskRecord], unfolded: bool) -> None:
    """With the first few tasks under the sessions."""
    page = Page(settings)
    for session in sessions:
        page.session(session)
    page.tasks = tasks
    page.show_tables(unfolded, None if unfolded else backlog.SHOWN_BESIDE_SESSIONS)
