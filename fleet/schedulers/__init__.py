"""One module per scheduler, each of which can run fleet-sweep."""

from typing import Protocol

from fleet.schedulers import cron, launchd, systemd
from fleet.schedulers.entry import Entry


class Scheduler(Protocol):
    NAME: str
    BY_THE_MINUTE: bool  # whether a start that is asked for waits for the next whole minute

    def available(self) -> bool: ...

    def install(self, entry: Entry) -> None: ...

    def installed(self) -> bool:
        """Whether our entry is there, running or not."""

    def trouble(self) -> tuple[str, str] | None:
        """Why an installed entry will not run at all, and the fix."""

    def caveat(self) -> tuple[str, str] | None:
        """Why one that runs now may not run all night, and the fix."""

    def trace_file(self) -> str:
        """Takes the messages of a sweep that gets no further than its start.

        It lies outside fleet's state folder, as a scheduler starts nothing once that file's folder is deleted.
        """

    def kick(self) -> None:
        """Have the entry started as soon as can be. One that runs already is not started again."""

    def end_kick(self) -> None:
        """Go back to the usual times."""

    def remove(self) -> None: ...


ALL: list[Scheduler] = [launchd, systemd, cron]  # in the order of preference
NAMED = {scheduler.NAME: scheduler for scheduler in ALL}
