"""The table of sessions."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fleet import TYPE_CHECKING
from fleet.agents.claude import accounts, worktrees
from fleet.model.quota import QuotaRecord, WindowRecord
from fleet.model.rules import state
from fleet.model.session import Session, State
from fleet.model.settings import Settings
from fleet.system import text, times
from fleet.views import headline

if TYPE_CHECKING:
    from fleet.system.text import Style

LOOKS: dict[State, tuple[str, Style | None]] = {
    "gate": ("◆", "yellow"),
    "error": ("✗", "red"),
    "blocked": ("?", "yellow"),
    "drift": ("≠", "red"),
    "halted": ("■", "magenta"),
    "stalled": ("◌", "magenta"),
    "limited": ("◔", "blue"),
    "done": ("✓", "green"),
    "idle": ("○", None),
    "run": ("●", "cyan"),
    "gone": ("·", "dim"),
}
SHOWN_DEAD = 5
STATE_CELLS, AGE_CELLS, COUNT_CELLS = 9, 4, 4


class Row(NamedTuple):
    id: str
    state: State
    name: str
    project: str
    branch: str
    age: float | None
    tokens: int
    share: float
    note: str
    dead: bool
    demo: bool
    account: str | None


def name_of(session: Session) -> str:
    return text.line(session["name"] or "") or text.line(session["id"])[:8]


def title(session: Session, colour: bool) -> str:
    glyph, style = LOOKS[session["state"]]
    return f"{text.paint(glyph + ' ' + session['state'], style, colour)}  {name_of(session)}"


def project_of(session: Session) -> str:
    repository = worktrees.main_checkout(session["cwd"] or "")
    if in_worktree := re.search(r"/fleet/worktrees/([^/]+)/", repository):
        repository = in_worktree[1]
    host = f"{session['host']}/" if session["host"] else ""
    return text.line(host + (os.path.basename(repository.rstrip("/")) or repository))


def row(session: Session, settings: Settings, now: float) -> Row:
    if session["state"] not in LOOKS:
        raise ValueError(f"{session['state']!r} is not a state")
    since, goal, job = session.get("since") or session["last_activity"], session["goal"], session["job"]
    tokens = int(session["output_tokens"] or 0)
    spent, budget = (goal["spent"], goal["budget"]) if goal and goal["budget"] else (tokens, settings["goal.budget"])
    return Row(
        id=session["id"],
        state=session["state"],
        name=name_of(session),
        project=project_of(session),
        branch=text.line(session["branch"] or ""),
        age=now - times.epoch(since) if since else None,
        tokens=tokens,
        share=spent / budget,
        note=headline.of(session, now),
        dead=session["state"] == "gone" and not (job and job["status"] == "pending"),
        demo=bool(session.get("demo")),
        account=None if session["host"] else session["account"] or None,
    )


def window_text(name: str, window: WindowRecord, now: float) -> str:
    reset = times.epoch(window["resets_at"])
    return f"{name} {window['used']:.0f}% until {times.clock(reset, now)}" if reset > now else f"{name} reset"


def quota_line(reading: QuotaRecord, named: bool, now: float) -> str:
    whose = ["Quota"]
    if host := reading.get("host"):
        whose.append(host)
    if named:
        whose.append(accounts.label(reading["account"]))
    windows = {"5h": reading["five_hour"], "week": reading["seven_day"]}
    figures = ", ".join(window_text(name, window, now) for name, window in windows.items() if window)
    age = times.span(now - times.epoch(reading["at"]))
    return text.line(f"{' '.join(whose)}: {figures or 'no figures'} ({age} ago)")


def order(one: Row) -> tuple[int, bool, float]:
    """Within a state: the longest wait for a person first, else the newest."""
    age = one.age or 0
    return state.STATES.index(one.state), one.dead, -age if one.state == "gate" else age


class Layout:
    """Column widths for a set of rows on one terminal. With no rows, for any that may come."""

    def __init__(
        self, rows: list[Row], columns: int, colour: bool, names: Sequence[str] = (), places: Sequence[str] = ()
    ) -> None:
        """`names` and `places` are those of further rows."""
        self.columns, self.colour = columns, colour
        self.gap, self.bar = " ", 0
        if columns >= 120:
            self.gap, self.bar = "  ", 8
        elif columns >= 70:
            self.bar = 4
        self.several_accounts = len({one.account for one in rows} - {None}) > 1
        self.name = self.place = max(8, columns // 6)
        if rows:
            longest_name = max(map(text.width, [*names, *(one.name for one in rows)]))
            longest_place = max(map(text.width, [*places, *(f"{one.project}:{one.branch}" for one in rows)]))
            self.name = min(self.name, max(len("NAME"), longest_name))
            self.place = min(self.place + columns // 40, max(len("PROJECT"), longest_place))

    def tokens(self, one: Row) -> str:
        count = text.count(one.tokens).rjust(COUNT_CELLS)
        if not self.bar:
            return count
        least = 1 if one.share >= 0.02 else 0
        filled = min(self.bar, max(least, round(one.share * self.bar)))
        return f"{('▰' * filled).ljust(self.bar, '▱')} {count}"

    def cells(self, *cells: tuple[str, Style | None]) -> list[str]:
        """Paint cells, and cut whatever reaches past the last column."""
        room, parts = self.columns, []
        for content, style in cells:
            if room > 0:
                content = text.fit(content, min(room, text.width(content)))
                parts.append(text.paint(content, style, self.colour))
                room -= text.width(content) + len(self.gap)
        return parts

    def header(self) -> str:
        tokens = "TOKENS".ljust(self.bar + 1 + COUNT_CELLS) if self.bar else "TOKE"
        titles = "  STATE".ljust(STATE_CELLS), "NAME".ljust(self.name), "PROJECT".ljust(self.place), " AGE"
        return self.gap.join(self.cells(*((title, "dim") for title in (*titles, tokens, "NOW"))))

    def where(self, one: Row) -> str:
        """The project and its branch, each cut only as far as the other needs."""
        if not one.branch:
            return text.fit(one.project, self.place)
        room = max(self.place // 2, self.place - text.width(one.branch) - 1)
        return text.fit(f"{text.fit(one.project, room).rstrip()}:{one.branch}", self.place)

    def line(self, one: Row) -> str:
        return self.gap.join(self.parts(one)).rstrip()

    def parts(self, one: Row) -> list[str]:
        glyph, style = LOOKS[one.state]
        account = f"[{text.line(accounts.label(one.account))}] " if self.several_accounts and one.account else ""
        quiet: Style | None = "dim" if one.dead else None
        return self.cells(
            (f"{glyph} {one.state}".ljust(STATE_CELLS), style),
            (text.fit(one.name, self.name), quiet or "bold"),
            (self.where(one), quiet),
            (("-" if one.age is None else times.span(one.age)).rjust(AGE_CELLS), quiet),
            (self.tokens(one), "red" if one.share >= 0.9 else "dim"),
            (account + one.note, style if one.state in ("gate", "error") else quiet),
        )

    def summary(self, rows: list[Row]) -> Iterator[str]:
        counts = Counter(one.state for one in rows)
        parts = [(f"{counts[name]} {name}", LOOKS[name][1]) for name in state.STATES if counts[name]]
        shown = text.counted(len(rows), "demo session" if any(one.demo for one in rows) else "session") + ":"
        used = len(shown)
        for content, style in parts:
            if used + len(content) + 2 > self.columns:
                yield shown
                shown, used = "", 0
            shown, used = f"{shown}  {text.paint(content, style, self.colour)}", used + len(content) + 2
        yield shown


def lines(rows: list[Row], columns: int, colour: bool, unfolded: bool) -> Iterator[str]:
    rows = sorted(rows, key=order)
    dead = sum(one.dead for one in rows)
    folded = 0 if unfolded or dead <= SHOWN_DEAD + 1 else dead - SHOWN_DEAD
    shown = rows[: len(rows) - folded]
    layout = Layout(shown, columns, colour)
    if any(one.demo for one in rows):
        yield from layout.cells(("DEMO: these sessions are made up", "bold"))
    yield layout.header()
    yield from map(layout.line, shown)
    if folded:
        yield from layout.cells((f"· and {folded} more gone (fleet --all lists them)", "dim"))
    yield ""
    yield from layout.summary(rows)
