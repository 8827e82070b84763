"""The rows of the table, as lines that fit a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from fleet import TYPE_CHECKING
from fleet.agents.claude import accounts
from fleet.model.rules import state
from fleet.system import text, times
from fleet.views import backlog
from fleet.views.columns import AGE_CELLS, COUNT_CELLS, LARGE, LEAST_NAME, Columns
from fleet.views.table import LOOKS, NO_WINDOW, Row, Window, order

if TYPE_CHECKING:
    from fleet.model.task import TaskRecord
    from fleet.system.text import Style

SHOWN_DEAD = 5
BETWEEN, INDENT = " · ", "  "
LEAST_TITLE, LEAST_NOTE = 16, 18  # cells that each needs to be of use beside the other
REQUEST_LINES = 4


@lru_cache(maxsize=1024)
def place_cell(project: str, branch: str, cells: int) -> str:
    """The project and its branch, each cut only as far as the other needs."""
    if not branch:
        return text.fit(project, cells)
    project, used = text.clip(project, max(cells // 2, cells - text.width(branch) - 1))
    return project + text.fit(f":{branch}", cells - used)


@lru_cache(maxsize=1024)
def window_cell(window: Window, cells: int, named: bool) -> str:
    """A cut spares the window's number."""
    spare = cells - text.width(window.target)
    if spare < 0:
        session, colon, number = window.target.rpartition(":")
        return text.fit(text.cut(session, cells - len(number) - 1) + colon + number, cells)
    return text.fit(" ".join(window) if named and spare > 3 else window.target, cells)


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
        self.marks = {name: self.mark(glyph, name, style) for name, (glyph, style) in LOOKS.items()}
        if rows or names:
            windows = {one.window for one in rows} - {NO_WINDOW}
            self.suit(
                names=chain(names, (one.name[:LEAST_NAME] if one.name == one.title else one.name for one in rows)),
                places=chain(places, (f"{one.project}:{one.branch}" for one in rows)),
                windows=[" ".join(window) if columns >= LARGE else window.target for window in windows],
                titles=[one.title for one in rows],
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

    def share(self, one: Row, whole_note: str, room: int) -> tuple[str, str]:
        """The title and the note in one space. The note of what needs the person takes all that it can use."""
        note, note_cells = text.clip(whole_note, room)
        if self.title or not one.title:
            return "", note
        both = room - len(BETWEEN)
        spare = both - note_cells
        if one.state not in state.NEED_A_PERSON:
            spare = max(spare, both - LEAST_NOTE, 0 if self.tall else min(LEAST_TITLE, both - 3))
        is_enough = spare >= LEAST_TITLE and not (self.stacked and one.state == "gate")
        if not is_enough and (len(one.title) > spare or text.width(one.title) > spare):
            return "", note
        title, title_cells = text.clip(one.title, spare)
        return title, text.cut(note, both - title_cells)

    def about(self, one: Row, title: str, note: str) -> str:
        return (title + BETWEEN if title and note else title) + (self.painted(one, note) if self.colour else note)

    def columns_of(self, one: Row) -> list[str]:
        """All but the last, which takes the rest of the line."""
        quiet: Style | None = "dim" if one.dead else None
        cells: list[tuple[str, Style | None]] = [(text.fit(one.name, self.name), quiet or "bold")]
        if self.place:
            cells.append((place_cell(one.project, one.branch, self.place), quiet))
        if self.tmux:
            cells.append((window_cell(one.window, self.tmux, self.columns >= LARGE), quiet))
        if self.age:
            cells.append((("-" if one.age is None else times.span(one.age)).rjust(AGE_CELLS), quiet))
        if self.tokens:
            cells.append((self.spending(one), "red" if one.share >= 0.9 else "dim"))
        if self.title:
            cells.append((text.fit(one.title, self.title), quiet))
        parts = [self.marks[one.state]]
        for content, style in cells:
            parts.append(text.paint(content, style, True) if self.colour else content)
        return parts

    def parts(self, one: Row) -> list[str]:
        return [*self.columns_of(one), self.about(one, *self.share(one, self.note(one), self.rest))]

    def line(self, one: Row) -> str:
        return self.gap.join(self.parts(one)).rstrip()

    def lines(self, one: Row) -> list[str]:
        """A row and, below it, a title or a request that found no room in it."""
        wide, whole_note, parts = self.columns - len(INDENT), self.note(one), self.columns_of(one)
        title, note = self.share(one, whole_note, wide if self.stacked else self.rest)
        if not self.stacked:
            parts.append(self.about(one, title, note))
        lines = [self.gap.join(parts).rstrip()]
        if one.title and not title and not self.title:
            lines.append(INDENT + text.paint(text.cut(one.title, wide), "dim", self.colour))
        if one.state == "gate" and note != whole_note:
            lines += [INDENT + self.painted(one, part) for part in text.wrap(whole_note, wide, REQUEST_LINES)]
        elif self.stacked and (title or note):
            lines.append(INDENT + self.about(one, title, note))
        return lines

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
    yield from chain.from_iterable(map(layout.lines, shown))
    if folded:
        yield from layout.cells((f"· and {folded} more gone (fleet --all lists them)", "dim"))
    yield ""
    yield from layout.summary(rows)
