"""The table of sessions."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fleet import Json
from fleet.model.rules import state
from fleet.system import paths, text, times
from fleet.views import headline

LOOKS = {
    "gate": ("◆", "yellow"),
    "error": ("✗", "red"),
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
    state: str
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


def name_of(session: Json) -> str:
    return text.line(session.get("name") or "") or text.line(session["id"])[:8]


def title(session: Json, colour: bool) -> str:
    glyph, style = LOOKS[session["state"]]
    return f"{text.paint(glyph + ' ' + session['state'], style, colour)}  {name_of(session)}"


def project_of(session: Json) -> str:
    repository = (session.get("cwd") or "").split("/.claude/worktrees/")[0]
    host = f"{session['host']}/" if session.get("host") else ""
    return text.line(host + (os.path.basename(repository.rstrip("/")) or repository))


def row(session: Json, settings: Json, now: float) -> Row:
    if session["state"] not in LOOKS:
        raise ValueError(f"{session['state']!r} is not a state")
    since, tokens = (
        session.get("since") or session.get("last_activity"),
        int(session.get("output_tokens") or 0),
    )
    goal = session.get("goal") or {}
    return Row(
        id=session["id"],
        state=session["state"],
        name=name_of(session),
        project=project_of(session),
        branch=text.line(session.get("branch") or ""),
        age=now - times.epoch(since) if since else None,
        tokens=tokens,
        share=goal.get("spent", tokens) / (goal.get("budget") or settings["goal.budget"]),
        note=headline.of(session, now),
        dead=session["state"] == "gone" and (session.get("job") or {}).get("status") != "pending",
        demo=bool(session.get("demo")),
        account=None if session.get("host") else session.get("account"),
    )


def quota_line(reading: Json, named: bool, now: float) -> str:
    parts = []
    for key, name in ("five_hour", "5h"), ("seven_day", "week"):
        if window := reading.get(key):
            reset = times.epoch(window["resets_at"])
            parts.append(
                f"{name} {window['used']:.0f}% until {times.clock(reset, now)}" if reset > now else f"{name} reset"
            )
    whose = " ".join(filter(None, ["Quota", reading.get("host"), paths.label(reading["account"]) * named]))
    return text.line(
        f"{whose}: {', '.join(parts) or 'no figures'} ({times.span(now - times.epoch(reading['at']))} ago)"
    )


def order(one: Row) -> tuple[int, bool, float]:
    """Within a state: the longest wait for a person first, else the newest."""
    return state.STATES.index(one.state), one.dead, (one.age or 0) * (-1 if one.state == "gate" else 1)


class Layout:
    """Column widths for a set of rows on one terminal."""

    def __init__(self, rows: list[Row], columns: int, colour: bool) -> None:
        self.columns, self.colour = columns, colour
        self.gap = " " if columns < 120 else "  "
        self.bar = 0 if columns < 70 else 4 if columns < 120 else 8
        self.several_accounts = len({one.account for one in rows} - {None}) > 1
        most = max(8, columns // 6)
        self.name = min(most, max([4, *(text.width(one.name) for one in rows)]) if rows else most)
        places = [text.width(one.project + one.branch) + 1 for one in rows]
        self.place = min(most + columns // 40, max([7, *places]) if rows else most)

    def cells(self, *cells: tuple[str, str | None]) -> list[str]:
        """Paint cells, and cut whatever reaches past the last column."""
        room, parts = self.columns, []
        for content, style in cells:
            if room > 0:
                content = text.fit(content, min(room, text.width(content)))
                parts.append(text.paint(content, style, self.colour))
                room -= text.width(content) + len(self.gap)
        return parts

    def header(self) -> str:
        tokens = "TOKENS"[: self.bar + COUNT_CELLS + bool(self.bar)].ljust(self.bar + COUNT_CELLS + bool(self.bar))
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
        filled = min(self.bar, max(one.share >= 0.02, round(one.share * self.bar)))
        bar = "▰" * filled + "▱" * (self.bar - filled) + " " * bool(self.bar)
        account = f"[{text.line(paths.label(one.account))}] " if self.several_accounts and one.account else ""
        quiet = "dim" if one.dead else None
        return self.cells(
            (f"{glyph} {one.state}".ljust(STATE_CELLS), style),
            (text.fit(one.name, self.name), quiet or "bold"),
            (self.where(one), quiet),
            (("-" if one.age is None else times.span(one.age)).rjust(AGE_CELLS), quiet),
            (bar + text.count(one.tokens).rjust(COUNT_CELLS), "red" if one.share >= 0.9 else "dim"),
            (account + one.note, style if one.state in ("gate", "error") else quiet),
        )

    def summary(self, rows: list[Row]) -> Iterator[str]:
        counts = Counter(one.state for one in rows)
        parts = [(f"{counts[name]} {name}", LOOKS[name][1]) for name in state.STATES if counts[name]]
        shown = f"{len(rows)} {'demo ' * any(one.demo for one in rows)}session{'s' * (len(rows) != 1)}:"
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
