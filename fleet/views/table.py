"""The table of sessions."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fleet import TYPE_CHECKING
from fleet.agents.claude import accounts, worktrees
from fleet.model.rules import state
from fleet.model.session import Session, State
from fleet.model.settings import Settings
from fleet.system import text, times
from fleet.views import backlog, headline
from fleet.views.columns import AGE_CELLS, COUNT_CELLS, LARGE, Columns
from fleet.views.columns import STATE_CELLS as STATE_CELLS

if TYPE_CHECKING:
    from fleet.model.task import TaskRecord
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
BETWEEN, INDENT = " · ", "  "
LEAST_TITLE, LEAST_NOTE = 16, 18  # cells that each needs to be of use beside the other
REQUEST_LINES = 4


class Row(NamedTuple):
    id: str
    state: State
    name: str
    title: str
    project: str
    branch: str
    tmux: str  # the session and the window's number
    window: str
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


def tmux_of(session: Session) -> tuple[str, str]:
    """The window as tmux's commands take it, and its name."""
    window = session["tmux"]
    return (text.line(f"{window['session']}:{window['index']}"), text.line(window["window"])) if window else ("", "")


def row(session: Session, settings: Settings, now: float) -> Row:
    if session["state"] not in LOOKS:
        raise ValueError(f"{session['state']!r} is not a state")
    since, goal, job = session.get("since") or session["last_activity"], session["goal"], session["job"]
    tokens = int(session["output_tokens"] or 0)
    spent, budget = (goal["spent"], goal["budget"]) if goal and goal["budget"] else (tokens, settings["goal.budget"])
    name, title = name_of(session), text.line(session["title"] or "")
    tmux, window = tmux_of(session)
    return Row(
        id=session["id"],
        state=session["state"],
        name=name,
        title="" if title == name else title,
        tmux=tmux,
        window=window,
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


def order(one: Row) -> tuple[int, bool, float]:
    """Within a state: the longest wait for a person first, else the newest."""
    age = one.age or 0
    return state.STATES.index(one.state), one.dead, -age if one.state == "gate" else age


class Layout(Columns):
    """The lines for a set of rows on one terminal. With no rows, for any that may come."""

    def __init__(
        self,
        rows: list[Row],
        columns: int,
        colour: bool,
        names: Sequence[str] = (),
        places: Sequence[str] = (),
        tall: bool = False,
    ) -> None:
        """`names` and `places` are those of further rows. `tall` is for `lines`."""
        super().__init__(columns, tall)
        self.colour = colour
        self.several_accounts = len({one.account for one in rows} - {None}) > 1
        if rows or names:
            self.suit(
                names={*names, *(one.name for one in rows)},
                places={*places, *(f"{one.project}:{one.branch}" for one in rows)},
                windows={f"{one.tmux} {one.window}" if one.tmux and columns >= LARGE else one.tmux for one in rows},
                titles={one.title for one in rows},
            )

    def cells(self, *cells: tuple[str, Style | None]) -> list[str]:
        """Paint cells, and cut whatever reaches past the last column."""
        room, parts = self.columns, []
        for content, style in cells:
            if room > 0 and content:
                content = text.cut(content, room)
                parts.append(text.paint(content, style, self.colour))
                room -= text.width(content) + len(self.gap)
        return parts

    def header(self) -> str:
        age, tokens = "AGE".rjust(AGE_CELLS), "TOKENS" if self.bar else " TOK"
        labels = "  STATE" if self.state > 1 else " ", "NAME", "PROJECT", "TMUX", age, tokens, "TITLE"
        has_titles = not self.title and (not self.tall or self.rest >= LEAST_TITLE + LEAST_NOTE)
        last = "" if self.stacked else f"TITLE{BETWEEN}NOW" if has_titles else "NOW"
        fitted = [*map(text.fit, labels, self.widths()), last]
        return self.gap.join(self.cells(*((label, "dim") for label in fitted)))

    def mark(self, glyph: str, word: str, style: Style | None) -> str:
        return text.paint(text.fit(f"{glyph} {word}", self.state) if self.state > 1 else glyph, style, self.colour)

    def where(self, one: Row) -> str:
        """The project and its branch, each cut only as far as the other needs."""
        if not one.branch:
            return text.fit(one.project, self.place)
        room = max(self.place // 2, self.place - text.width(one.branch) - 1)
        return text.fit(f"{text.cut(one.project, room)}:{one.branch}", self.place)

    def window(self, one: Row) -> str:
        """A cut spares the window's number."""
        spare = self.tmux - text.width(one.tmux)
        if spare < 0:
            session, colon, number = one.tmux.rpartition(":")
            return text.fit(text.cut(session, self.tmux - len(number) - 1) + colon + number, self.tmux)
        return text.fit(f"{one.tmux} {one.window}" if spare > 3 and self.columns >= LARGE else one.tmux, self.tmux)

    def spending(self, one: Row) -> str:
        count = text.count(one.tokens).rjust(COUNT_CELLS)
        if not self.bar:
            return count
        least = 1 if one.share >= 0.02 else 0
        filled = min(self.bar, max(least, round(one.share * self.bar)))
        return f"{('▰' * filled).ljust(self.bar, '▱')} {count}"

    def note(self, one: Row) -> str:
        if self.several_accounts and one.account:
            return f"[{text.line(accounts.label(one.account))}] {one.note}"
        return one.note

    def painted(self, one: Row, note: str) -> str:
        style = LOOKS[one.state][1] if one.state in ("gate", "error") else "dim" if one.dead else None
        return text.paint(note, style, self.colour)

    def shared(self, one: Row, room: int) -> tuple[str, str]:
        """The title and the note in one space. The note of what needs the person takes all that it can use."""
        note = text.cut(self.note(one), room)
        if self.title or not one.title:
            return "", note
        spare = room - len(BETWEEN) - text.width(note)
        if one.state not in state.NEED_A_PERSON:
            spare = max(spare, room - len(BETWEEN) - LEAST_NOTE, 0 if self.tall else min(LEAST_TITLE, room - 6))
        title = text.cut(one.title, spare)
        if title != one.title and (spare < LEAST_TITLE or (self.stacked and one.state == "gate")):
            return "", note
        return title, text.cut(note, room - len(BETWEEN) - text.width(title))

    def about(self, one: Row, title: str, note: str) -> str:
        return (title + BETWEEN if title and note else title) + self.painted(one, note)

    def columns_of(self, one: Row) -> list[str]:
        """All but the last, which takes the rest of the line."""
        glyph, style = LOOKS[one.state]
        quiet: Style | None = "dim" if one.dead else None
        parts = [
            self.mark(glyph, one.state, style),
            text.paint(text.fit(one.name, self.name), quiet or "bold", self.colour),
        ]
        if self.place:
            parts.append(text.paint(self.where(one), quiet, self.colour))
        if self.tmux:
            parts.append(self.window(one))
        if self.age:
            age = "-" if one.age is None else times.span(one.age)
            parts.append(text.paint(age.rjust(AGE_CELLS), quiet, self.colour))
        if self.tokens:
            parts.append(text.paint(self.spending(one), "red" if one.share >= 0.9 else "dim", self.colour))
        if self.title:
            parts.append(text.paint(text.fit(one.title, self.title), quiet, self.colour))
        return parts

    def parts(self, one: Row) -> list[str]:
        return [*self.columns_of(one), self.about(one, *self.shared(one, self.rest))]

    def line(self, one: Row) -> str:
        return self.gap.join(self.parts(one)).rstrip()

    def lines(self, one: Row) -> list[str]:
        """A row and, below it, a title or a request that found no room in it."""
        wide = self.columns - len(INDENT)
        title, note = self.shared(one, wide if self.stacked else self.rest)
        below = []
        if one.title and not title and not self.title:
            below.append(text.paint(text.cut(one.title, wide), "dim", self.colour))
        if one.state == "gate" and note != self.note(one):
            below += [self.painted(one, part) for part in text.wrap(self.note(one), wide, REQUEST_LINES)]
        elif self.stacked and (title or note):
            below.append(self.about(one, title, note))
        parts = self.columns_of(one) if self.stacked else [*self.columns_of(one), self.about(one, title, note)]
        return [self.gap.join(parts).rstrip(), *(INDENT + line for line in below)]

    def task(self, task: TaskRecord) -> list[str]:
        """As `parts`, for a task that has no session yet."""
        glyph, style = backlog.LOOKS[task["status"]]
        parts = [self.mark(glyph, task["status"], style)]
        parts.append(text.paint(text.fit(backlog.name_of(task), self.name), "bold", self.colour))
        if self.place:
            parts.append(text.fit(backlog.place_of(task), self.place))
        room = self.columns - sum(width + len(self.gap) for width in (self.state, self.name, self.place) if width)
        return [*parts, text.cut(f"task: {text.line(task['reason'][:1000])}", room)]

    def summary(self, rows: list[Row]) -> Iterator[str]:
        counts = Counter(one.state for one in rows)
        parts = [(f"{counts[name]} {name}", LOOKS[name][1]) for name in state.STATES if counts[name]]
        shown = text.counted(len(rows), "demo session" if any(one.demo for one in rows) else "session") + ":"
        yield from text.tally(shown, parts, self.columns, self.colour)


def lines(rows: list[Row], columns: int, colour: bool, unfolded: bool) -> Iterator[str]:
    rows = sorted(rows, key=order)
    dead = sum(one.dead for one in rows)
    folded = 0 if unfolded or dead <= SHOWN_DEAD + 1 else dead - SHOWN_DEAD
    shown = rows[: len(rows) - folded]
    layout = Layout(shown, columns, colour, tall=True)
    if any(one.demo for one in rows):
        yield from layout.cells(("DEMO: these sessions are made up", "bold"))
    yield layout.header()
    for one in shown:
        yield from layout.lines(one)
    if folded:
        yield from layout.cells((f"· and {folded} more gone (fleet --all lists them)", "dim"))
    yield ""
    yield from layout.summary(rows)
