"""What fleet needs from a terminal. Receipts, drafts and dialogs are handled above this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol


class Occupant(NamedTuple):
    """The process whose pane is wanted."""

    pids: list[int]  # its own, then its ancestors' on the same terminal
    tty: str
    env: Mapping[str, str]  # inherited, so only ever a candidate


class Pane(ABC):
    terminal: str

    @abstractmethod
    def read(self) -> str:
        """The screen as plain text."""

    @abstractmethod
    def type(self, text: str) -> None:
        """Give the program exactly these characters, and no other pane any."""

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

    def close(self) -> None:  # noqa: B027 - most panes need nothing
        """Let go of it."""


class Terminal(Protocol):
    """One module per terminal."""

    NAME: str

    def find(self, occupant: Occupant) -> Pane | None:
        """The pane that is confirmed to hold the process."""

    def open(self, argv: Sequence[str], cwd: str, title: str) -> Pane | None:
        """Run a command in a new pane, without taking the focus where the terminal allows."""
