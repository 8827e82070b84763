"""Which columns the table of sessions has on a terminal, and how wide each is."""

from collections.abc import Collection, Iterable

from fleet.system import text

STATE_CELLS, AGE_CELLS, COUNT_CELLS, LEAST_NAME = 9, 4, 4, 11
# The widths from which on one line has room for more: the state's word and the tmux window; the project and the age;
# the budget's bar, the window's name and a column for the title; and wider gaps.
SMALL, MEDIUM, LARGE, HUGE = 56, 70, 110, 150


def widest(header: str, cells: Iterable[str], most: int) -> int:
    return min(most, max(len(header), text.widest(cells, most)))


class Columns:
    """A width of 0 leaves a column out. A `tall` row may have further lines, and so keeps more columns."""

    def __init__(self, columns: int, tall: bool) -> None:
        """For any rows that may come."""
        self.columns, self.tall = columns, tall
        self.stacked = tall and columns < MEDIUM  # the title and the note have a line of their own
        self.gap = "  " if columns >= HUGE else " "
        self.state = STATE_CELLS if columns >= (SMALL // 2 if tall else SMALL) else 1
        self.name = min(max(LEAST_NAME, columns // 6), columns // 3)
        self.place = columns // (6 if tall else 7) if columns >= MEDIUM else 0
        self.age = AGE_CELLS if columns >= (SMALL // 2 if tall else MEDIUM) else 0
        self.bar = self.tokens = self.tmux = self.title = 0
        if columns >= LARGE:
            self.bar = 8 if columns >= HUGE else 4
            self.tokens = self.bar + 1 + COUNT_CELLS
        elif tall and not self.stacked:
            self.tokens = COUNT_CELLS
        self.rest = self.left()

    def widths(self) -> tuple[int, ...]:
        return self.state, self.name, self.place, self.tmux, self.age, self.tokens, self.title

    def left(self) -> int:
        """The cells after the columns so far."""
        return self.columns - sum(width + len(self.gap) for width in self.widths() if width)

    def suit(
        self, names: Iterable[str], places: Iterable[str], windows: Collection[str], titles: Collection[str]
    ) -> None:
        """Give each column no more than its cells need."""
        self.name = widest("NAME", names, self.name)
        self.place = self.place and widest("PROJECT", places, self.place)
        if any(windows) and (self.columns >= SMALL or self.tall):
            self.tmux = max(0, widest("TMUX", windows, min(max(9, self.columns // 9), self.left())))
        if self.stacked and self.left() >= len("PROJECT"):
            self.place = widest("PROJECT", places, self.left())
        if any(titles) and self.columns >= LARGE:
            self.title = widest("TITLE", titles, self.left() * 9 // 20)
        self.rest = self.left()
