"""One module per scheduler, each of which can run fleet-sweep."""

from typing import Protocol

from fleet.schedulers import cron, launchd, systemd


class Scheduler(Protocol):
    NAME: str

    def available(self) -> bool: ...

    def install(self, argv: list[str], env: dict[str, str], minutes: int) -> None: ...

    def installed(self) -> bool:
        """Whether our entry is there, running or not."""

    def trouble(self) -> tuple[str, str] | None:
        """Why an installed entry will not run tonight, and the fix."""

    def remove(self) -> None: ...


ALL: list[Scheduler] = [launchd, systemd, cron]  # in the order of preference
