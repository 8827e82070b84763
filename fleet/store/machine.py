"""Notes on fleet itself, on this machine."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.store import notebook
from fleet.store.notebook import MACHINE

if TYPE_CHECKING:
    from fleet.model.machine import Inhibitor, Scheduled, Sleeper, Sweep


def installed_at() -> float | None:
    found: float | None = notebook.get(MACHINE, "installed")
    return found


def put_installed_at(at: float | None) -> None:
    notebook.put(MACHINE, "installed", at)


def scheduler() -> Scheduled | None:
    found: Scheduled | None = notebook.get(MACHINE, "scheduler")
    return found


def put_scheduler(scheduled: Scheduled | None) -> None:
    notebook.put(MACHINE, "scheduler", scheduled)


def last_sweep() -> Sweep | None:
    found: Sweep | None = notebook.get(MACHINE, "sweep")
    return found


def put_sweep(sweep: Sweep | None) -> None:
    notebook.put(MACHINE, "sweep", sweep)


def inhibitor() -> Inhibitor | None:
    found: Inhibitor | None = notebook.get(MACHINE, "inhibitor")
    return found


def put_inhibitor(inhibitor: Inhibitor | None) -> None:
    notebook.put(MACHINE, "inhibitor", inhibitor)


def tidied_at() -> float:
    return notebook.get(MACHINE, "tidied") or 0


def put_tidied_at(at: float) -> None:
    notebook.put(MACHINE, "tidied", at)


def sleepers() -> dict[str, Sleeper]:
    """By the fingerprint of their environment."""
    return notebook.every("sleeper")


def put_sleeper(environment: str, sleeper: Sleeper | None) -> None:
    notebook.put(environment, "sleeper", sleeper)
