"""Add what the store has to the sessions that a scan has found."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.store import accounts, jobs, moves, notes, requests

if TYPE_CHECKING:
    from fleet.sessions.facts import Sources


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
