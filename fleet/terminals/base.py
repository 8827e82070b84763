"""What fleet needs from a terminal. Receipts, drafts and dialogs are handled above this."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from fleet.system import times
from fleet.system.errors import FleetError

ENTER, ESCAPE = "\r", "\x1b"
QUIET = 2  # seconds without a key, after which a person no longer counts as typing


class Unreachable(FleetError):
    """A session lives where fleet cannot type."""


class Refused(Unreachable):
    """The terminal itself says no. The message names the setting to change."""


class Occupant(NamedTuple):
    """The process whose pane is wanted."""

    pids: list[int]  # its own, then its ancestors' on the same terminal
    tty: str
    env: Mapping[str, str]  # inherited, so only ever a candidate


class Pane(ABC):
    terminal: str
    types = True  # whether it can be read, and typed into without a Return
    escapes = True  # whether escape sequences get through

    def read(self) -> str:
        """The screen as plain text."""
        return ""

    def type(self, text: str) -> None:
        """Give the program exactly these characters, and no other pane any."""
        raise Unreachable(f"fleet cannot type into {self.terminal}")

    def type_alone(self, text: str, unless: str | None = None) -> bool:
        """As `type`, but False and nothing typed if it is in use, or has a row that matches the pattern `unless`.

        Only a terminal that can look and type in one step does so. For the others, the caller's last look stands.
        """
        self.type(text)
        return True

    def in_use(self) -> bool:
        """Whether a person's key is known to have gone to it just now."""
        return False

    def cursor(self) -> tuple[int, int] | None:
        """Its column, and the number of rows below it, where the terminal tells."""
        return None

    def faint(self) -> str:
        """The text on the screen that is drawn dim, where the terminal tells."""
        return ""

    def key(self, key: str) -> None:
        """Press a key, named by the character that it sends."""
        self.type(key)

    @abstractmethod
    def focus(self, watch: bool) -> Callable[[], None] | None:
        """Bring it before the person. If that takes over this terminal, return what does so."""

    def hint(self) -> str | None:
        """A command that shows the pane."""
        return None

    def visited(self) -> bool:
        """Whether a person is known to have had it before them."""
        return False

    def linger(self, on: bool) -> None:  # noqa: B027 - where the terminal can
        """Keep the pane readable after its program ends, or stop doing so."""

    def remove(self, mark: str) -> None:  # noqa: B027 - most terminals close such a pane themselves
        """Close a scratch pane whose program has ended, if it has the mark on its screen or as its title."""

    def close(self) -> None:  # noqa: B027 - most panes need nothing
        """Let go of it."""


class Terminal(Protocol):
    """One module per terminal."""

    NAME: str
    TYPES: bool  # as of its panes

    def around(self, env: Mapping[str, str]) -> bool:
        """Whether a process with these variables may be running in it."""

    def find(self, occupant: Occupant) -> Pane | None:
        """The pane that is confirmed to hold the process."""

    def open(self, argv: Sequence[str], cwd: str, title: str) -> Pane | None:
        """Run a command in a new pane, without taking the focus where the terminal allows."""


def shown_on(pane: Pane, tty: str) -> Pane | None:
    """Confirm a pane whose listing has no tty: put a mark on the process's screen, and look for it.

    The mark is output, so the program gets no input, and it is taken away again.
    """
    mark, device = os.urandom(4).hex(), os.open(tty, os.O_WRONLY | os.O_NOCTTY)
    try:
        os.write(device, f"\x1b7\x1b[H\x1b[8@{mark}\x1b8".encode())
        return pane if times.until(lambda: mark in pane.read(), 2) else None
    finally:
        os.write(device, b"\x1b7\x1b[H\x1b[8P\x1b8")
        os.close(device)


def height(tty: str) -> int:
    """How many rows a pane has, which its terminal has told the tty."""
    try:
        device = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return os.get_terminal_size(device).lines
        finally:
            os.close(device)
    except OSError:
        raise FleetError("the pane has gone") from None


def as_screen(rows: Sequence[str], tty: str) -> str:
    """As many rows as the pane has, from a terminal that gives more (its history) or fewer (no blank ones)."""
    wanted = height(tty) or len(rows)
    return "\n".join([*[""] * wanted, *rows][-wanted:])


def typed(argv: Sequence[str]) -> str:
    """For a terminal that can only type a command into a new shell."""
    return f"exec {shlex.join(argv)}"
