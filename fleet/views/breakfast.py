"""The morning on one screen: what landed, what waits for the person, what was spent, and the rest."""

import textwrap
import time
from collections.abc import Iterator
from typing import NamedTuple

from fleet.model.quota import QuotaRecord
from fleet.model.rules import state
from fleet.model.session import Session
from fleet.model.task import Size, TaskRecord
from fleet.system import paths, secrets, text, times
from fleet.views import backlog, morning, quota, table

MOST_LINES = 40
MOST_REST, MOST_WARNINGS, MOST_TARGETS = 10, 3, 2
MOST_FOR_ONE = 3  # lines, of one that needs the person
LONGEST_NAME = 24
INDENT = " " * (backlog.STATUS_CELLS + 1)
READ_FIRST = "after fleet-diff: "  # as landing a blocked task accepts what is in doubt


class Entry(NamedTuple):
    mark: str  # painted
    name: str
    said: str
    command: str | None = None


def of_task(task: TaskRecord, colour: bool) -> Entry:
    size = backlog.size_text(task["size"])
    if task["status"] == "landed":
        said = f"{size}: {secrets.excerpt(task['goal'])}"
    else:
        said = f"{task['reason']} ({size})" if size else task["reason"]
    command = task["hint"] if task["needs_you"] else None
    if command and command.startswith("fleet-land ") and task["status"] == "blocked" and task["size"]:
        command = READ_FIRST + command
    return Entry(backlog.mark(task["status"], colour), backlog.name_of(task), said, command)


def of_session(session: Session, colour: bool) -> Entry:
    glyph, style = table.LOOKS[session["state"]]
    mark, report = (
        text.paint(f"{glyph} {session['state']}".ljust(backlog.STATUS_CELLS), style, colour),
        session["report"],
    )
    name = (f"{session['host']}:" if session["host"] else "") + table.name_of(session)
    if report["needs_you"]:
        return Entry(mark, name, report.get("why") or session["reason"], morning.next_command(session))
    claim = report["claims"].get("Done") or report["said"]
    is_telling = session["goal"] or session["state"] not in ("idle", "gone") or not claim
    return Entry(mark, name, session["reason"] if is_telling else f"It says: {claim}")


def landed_headings(landed: list[TaskRecord]) -> Iterator[tuple[str, list[TaskRecord]]]:
    groups: dict[str, list[TaskRecord]] = {}
    for task in landed:
        where = (f"{task['host']}:" if task.get("host") else "") + paths.tilde(task["checkout"])
        groups.setdefault(f"{task['target']} in {where}", []).append(task)
    if len(groups) > MOST_TARGETS:
        groups = {f"{len(groups)} branches": landed}
    for place, group in groups.items():
        sizes: list[Size] = [task["size"] for task in group if task["size"]]
        lines = f"+{sum(size['added'] for size in sizes)} -{sum(size['removed'] for size in sizes)}"
        yield text.line(f"Landed on {place}: {text.counted(len(group), 'task')}, {lines}"), group


def conflicts(tasks: list[TaskRecord]) -> list[str]:
    pairs = {tuple(sorted((task["name"], other))) for task in tasks for other in task["conflicts_with"]}
    return [f"! {one} and {other} conflict: the second to land goes back for a repair" for one, other in sorted(pairs)]


def denials(sessions: list[Session]) -> list[str]:
    denied = [(table.name_of(one), one["report"]["denied"]) for one in sessions if one["report"]["denied"]]
    return [f"! {name} was denied {text.few(list(dict.fromkeys(requests)), 3, '; ')}" for name, requests in denied]


def costs(sessions: list[Session], readings: list[QuotaRecord]) -> Iterator[str]:
    unattended = sum(session["report"]["spent"] or 0 for session in sessions)
    yield f"Spent: {unattended:,} output tokens unattended, {sum(one['output_tokens'] for one in sessions):,} in all"
    several = len({reading["account"] for reading in readings}) > 1
    yield from (quota.line(reading, several, time.time()) for reading in readings)


class Screen:
    """`columns` is None where a line may be as long as it needs."""

    def __init__(self, entries: list[Entry], columns: int | None, colour: bool) -> None:
        self.columns, self.colour = columns, colour
        self.names = min(LONGEST_NAME, max((text.width(entry.name) for entry in entries), default=0))

    def cut(self, line: str, used: int = 0) -> str:
        line = text.line(line[:1000])
        return text.fit(line, max(10, self.columns - used) if self.columns else 2 * text.BRIEF).rstrip()

    def line(self, entry: Entry, then: str = "") -> str:
        name = entry.name + " " * (self.names - text.width(entry.name))
        used = backlog.STATUS_CELLS + text.width(name + then) + 3
        return f"{entry.mark} {name}  {self.cut(entry.said, used)}{text.paint(then, 'bold', self.colour)}"

    def wrapped(self, entry: Entry, most: int) -> Iterator[str]:
        """On that many lines at most."""
        said = text.line(entry.said[:1000])
        if not self.columns or most == 1:
            yield self.line(entry)
            return
        beside = max(10, self.columns - len(INDENT) - max(self.names, text.width(entry.name)) - 2)
        first = next(iter(textwrap.wrap(said, beside, break_on_hyphens=False)), "")
        yield self.line(entry._replace(said=first))
        width = max(10, self.columns - len(INDENT))
        for line in textwrap.wrap(said[len(first) :].strip(), width, max_lines=most - 1, placeholder=" …"):
            yield INDENT + self.cut(line, len(INDENT))

    def urgent(self, entries: list[Entry], room: int) -> Iterator[str]:
        """All of them. Each command has a line of its own, if there is room."""
        each = min(MOST_FOR_ONE, room // len(entries))
        for entry in entries:
            command = text.line(entry.command or "")
            if each < 2 or not command:
                yield self.line(entry, command and f"  {command.removeprefix(READ_FIRST)}")
            else:
                yield from self.wrapped(entry, each - 1)
                yield INDENT + text.paint(command, "bold", self.colour)

    def some(self, lines: list[str], room: int, command: str) -> list[str]:
        if len(lines) <= room:
            return lines
        return [*lines[: room - 1], text.paint(f"  and {len(lines) - room + 1} more: {command}", "dim", self.colour)]


def headline(tasks: list[TaskRecord], others: int, urgent: int, since: float) -> str:
    landed = sum(task["status"] == "landed" for task in tasks)
    parts = [text.counted(len(tasks), "task"), f"{landed} landed"] if tasks else []
    if others or not tasks:
        parts.append(text.counted(others, "other session" if tasks else "session"))
    return f"The last {times.span(since)}: {', '.join(parts)}, {urgent or 'none'} waiting for you."


def page(
    tasks: list[TaskRecord],
    sessions: list[Session],
    readings: list[QuotaRecord],
    since: float,
    columns: int | None,
    colour: bool,
) -> Iterator[str]:
    """A task's session is listed as its task, unless it is stuck while the task still runs."""
    sessions = sorted(sessions, key=lambda session: state.STATES.index(session["state"]))
    of_tasks, running = {task["id"] for task in tasks}, {task["id"] for task in tasks if task["status"] == "running"}
    stuck = {session["id"] for session in sessions if session["id"] in running and session["report"]["needs_you"]}
    others = [one for one in sessions if one["id"] not in of_tasks or one["id"] in stuck]
    unlanded = [task for task in backlog.in_order(tasks) if task["status"] != "landed" and task["id"] not in stuck]
    landed = [task for task in tasks if task["status"] == "landed"]
    waiting = [task for task in unlanded if task["needs_you"]]
    paused = [task for task in waiting if task["status"] == "queued"][MOST_WARNINGS:]  # for one reason, as a rule
    urgent = [of_task(task, colour) for task in waiting if task not in paused]
    urgent += [of_session(one, colour) for one in others if one["report"]["needs_you"]]
    rest = [of_task(task, colour) for task in unlanded if not task["needs_you"]] + [
        of_task(task, colour) for task in paused
    ]
    rest += [of_session(one, colour) for one in others if not one["report"]["needs_you"]]
    screen = Screen([*urgent, *rest[:MOST_REST], *(of_task(task, colour) for task in landed)], columns, colour)

    warnings = screen.some(list(map(screen.cut, conflicts(tasks))), MOST_WARNINGS, "fleet-tasks")
    warnings += screen.some(list(map(screen.cut, denials(sessions))), MOST_WARNINGS, "fleet-report --full")
    spent = list(map(screen.cut, costs(sessions, readings))) if sessions or readings else []
    groups = list(landed_headings(landed))
    least = 3 * len(groups) + (3 if rest else 0)  # a gap, a heading and a line each
    room = MOST_LINES - 1 - least - len(warnings) - (len(spent) + 1 if spent or warnings else 0)
    needs = ["", text.paint("Needs you", "bold", colour), *screen.urgent(urgent, room - 2)] if urgent else []
    room = max(0, room - len(needs))

    yield headline(tasks, len(others) - len(stuck), len(urgent), since)
    for heading, group in groups:
        shown = screen.some([screen.line(of_task(task, colour)) for task in group], 1 + room, "fleet tasks")
        room -= len(shown) - 1
        yield from ["", text.paint(heading, "bold", colour), *shown]
    yield from needs
    if spent or warnings:
        yield from ["", *(text.paint(line, "yellow", colour) for line in warnings), *spent]
    if rest:
        yield from ["", text.paint("The rest", "bold", colour)]
        yield from screen.some(list(map(screen.line, rest)), min(MOST_REST, 1 + room), "fleet-report --full")
