"""Add what the store has to the sessions that a scan has found."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.store import accounts, database, jobs, moves, notes, requests
from fleet.system.errors import FleetError, complain_once

if TYPE_CHECKING:
    from fleet.sessions.facts import Sources


class Tolerant:
    """A store that cannot be read hides no session. A command that can do without it has already said so."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, _: object) -> bool:
        if isinstance(error, FleetError) and not database.on_spare:
            complain_once(str(error))
        return isinstance(error, FleetError)


def with_active_jobs() -> set[str]:
    return {job["session"] for job in jobs.active()}


def move(old: str, new: str, output_tokens: int) -> None:
    if not moves.is_known(old, new):
        moves.follow(old, new, output_tokens)


def add_to(found: dict[str, Sources], known_accounts: list[str]) -> None:
    notes.fill_in({session: sources.notes for session, sources in found.items()})
    for job in jobs.of_all(found):
        found[job["session"]].jobs.append(job)
    waiting = requests.waiting()
    readings = {account: accounts.reading(account) for account in known_accounts}  # a scan never takes one
    for session, sources in found.items():
        launch = sources.notes["launch"]
        if launch and not sources.holder and launch["account"] in known_accounts:
            sources.account = launch["account"]
        sources.requests = waiting.get(session, [])
        sources.quota = readings.get(sources.account)
