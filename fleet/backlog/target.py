"""Move the branch that a task lands on."""

import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fleet.git import branches
from fleet.model import hints
from fleet.system import paths, programs
from fleet.system.errors import FleetError


class NotNow(FleetError):
    """The task does not land, and stays as it is."""


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C would end git halfway through a checkout. Any other signal leaves it to finish."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


class Target:
    """Only `by_hand` does one move that is checked out."""

    def __init__(self, checkout: str, branch: str, by_hand: bool) -> None:
        self.checkout, self.branch, self.by_hand = checkout, branch, by_hand

    def holder(self) -> str | None:
        """The checkout whose files have to follow."""
        holder = branches.holder(self.checkout, self.branch)
        if holder and not self.by_hand:
            raise NotNow(f"{self.branch} is checked out", hints.LAND)
        if holder and branches.current(holder) != self.branch:
            raise NotNow(f"{self.branch} is being rebased or bisected in {paths.tilde(holder)}")
        return holder

    def is_at(self, commit: str) -> bool:
        return branches.tip(self.checkout, self.branch) == commit

    def move(self, new: str, old: str, name: str, env: Mapping[str, str]) -> bool:
        """False if it has moved on from `old` meanwhile."""
        holder = self.holder()
        if not self.is_at(old):
            return False
        try:
            with uninterrupted():
                if holder:
                    branches.fast_forward(holder, new, env)
                else:
                    branches.move(self.checkout, self.branch, new, old, f"land {name}")
        except programs.Failed as error:
            if not self.is_at(old):
                return False
            if not holder:
                raise
            why = ", to keep your uncommitted changes" if "overwritten" in str(error) else ""
            raise NotNow(f"{self.branch} stays as it is{why}. {error}", "git status") from None
        return True
