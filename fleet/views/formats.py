"""Any records as text: each kind in the form that suits it."""

import json
import time
from collections.abc import Iterator

from fleet import Json
from fleet.model.rules import state
from fleet.system import records, text, times
from fleet.views import table

JOB = ("kind", "status", "due", "attempts", "reason")


def cell(value: object, now: float) -> str:
    if not isinstance(value, str):
        return "-" if value is None else text.line(json.dumps(value, ensure_ascii=False))
    if len(value) == 20 and value[10] + value[19] == "TZ" and value[:4].isdigit():
        return times.clock(times.epoch(value), now)
    return text.line(value[:8] if len(value) == 36 and value.count("-") == 4 else value[:1000])


class Page:
    def __init__(self, settings: Json) -> None:
        self.settings, self.columns, self.colour = settings, text.columns(), text.colourful()
        self.sessions: list[table.Row] = []
        self.quotas: dict[tuple[str | None, str], str] = {}
        self.others: dict[tuple[str, ...], list[list[str]]] = {}

    def take(self, record: Json) -> list[str]:
        """Keep a record for its table, or return its lines if it belongs to a stream."""
        now = time.time()
        if "id" in record and record.keys() & {"state", "process", "turn"}:
            session = record if "state" in record else state.add(record, self.settings, now)
            row = table.row(session, self.settings, now)
            if "previous" in record:
                return [time.strftime("%H:%M:%S ") + table.Layout([], self.columns - 9, self.colour).line(row)]
            self.sessions.append(row)
            if (reading := record.get("quota")) and (reading["five_hour"] or reading["seven_day"]):
                self.note_quota(reading | {"host": record.get("host")}, now)
        elif record.keys() >= {"account", "five_hour", "seven_day", "at"}:
            self.note_quota(record, now)
        elif record.keys() >= {"action", "ok", "via"}:
            return list(self.result(record))
        elif record.keys() >= {"status", "due", "attempts"}:
            job = {
                "job for": "/".join(filter(None, [record.get("host"), record.get("name") or record["id"][:8]])),
                **{key: record[key] for key in JOB},
            }
            self.others.setdefault(tuple(job), []).append([cell(value, now) for value in job.values()])
        elif record:
            self.others.setdefault(tuple(record), []).append([cell(value, now) for value in record.values()])
        return []

    def note_quota(self, reading: Json, now: float) -> None:
        several = len(self.settings["scan.config_dirs"]) > 1
        self.quotas[reading.get("host"), reading["account"]] = table.quota_line(reading, several, now)

    def result(self, record: Json) -> Iterator[str]:
        glyph, style = ("✓", "green") if record["ok"] else ("✗", "red")
        subject = cell(record.get("id") or record["via"] or "", 0)
        said = text.line(f"{record['action']} {subject}".strip() + f": {record['detail']}")
        yield f"{text.paint(glyph, style, self.colour)} {said}"
        if record.get("hint") and (not record["ok"] or record["action"] in ("spawn", "install")):
            yield text.paint(f"  {text.line(record['hint'])}", "dim", self.colour)

    def grid(self, fields: tuple[str, ...], rows: list[list[str]]) -> Iterator[str]:
        rows = [[text.line(name).upper() for name in fields], *rows]
        widths = [max(map(text.width, column)) for column in zip(*rows, strict=True)]
        while sum(widths) + 2 * (len(widths) - 1) > self.columns and max(widths) > 4:
            widths[widths.index(max(widths))] -= 1
        for number, row in enumerate(rows):
            joined = "  ".join(map(text.fit, row, widths)).rstrip()
            yield text.paint(text.fit(joined, self.columns).rstrip(), None if number else "dim", self.colour)


def show(settings: Json, unfolded: bool = False) -> None:
    page = Page(settings)
    for streamed in records.read(page.take):
        records.show(streamed)
    if page.sessions:
        records.show(table.lines(page.sessions, page.columns, page.colour, unfolded))
    records.show(text.fit(line, page.columns).rstrip() for line in page.quotas.values())
    for fields, rows in page.others.items():
        records.show(page.grid(fields, rows))
