"""Notes on fleet itself, on this machine."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.store import notebook
from fleet.store.notebook import MACHINE

if TYPE_CHECKING:
    from fleet.model.machine import Inhibitor, NotifierTest, Scheduled, Sleeper, Sweep
    from fleet.model.probe import Probe


def installed_at() -> float | None:
    found: float | None = notebook.get(MACHINE, "installed")
    return found


def put_installed_at(at: float | None) -> None:
    notebook.put(MACHINE, "installed", at)


def hooked_accounts() -> list[str]:
    """Each that fleet-install has given hooks, also if the settings no longer name it."""
    return notebook.get(MACHINE, "hooked") or []


def put_hooked_accounts(accounts: list[str]) -> None:
    notebook.put(MACHINE, "hooked", accounts)


def scheduler() -> Scheduled | None:
    found: Scheduled | None = notebook.get(MACHINE, "scheduler")
    return found


def put_scheduler(scheduled: Scheduled | None) -> None:
    notebook.put(MACHINE, "scheduler", scheduled)


def probe() -> Probe | None:
    found: Probe | None = notebook.get(MACHINE, "probe")
    return found


def put_probe(probe: Probe | None) -> None:
    notebook.put(MACHINE, "probe", probe)


def notifier_test() -> NotifierTest | None:
    found: NotifierTest | None = notebook.get(MACHINE, "notifier")
    return found


def put_notifier_test(test: NotifierTest | None) -> None:
    notebook.put(MACHINE, "notifier", test)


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
