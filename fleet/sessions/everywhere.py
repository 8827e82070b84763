"""Sessions on this machine and on the hosts, as one fleet. A fleet without hosts never loads ssh's side."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.sessions import piped, scan
from fleet.system.errors import FleetError, complain_once

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from fleet.model.remote import ScanQuery
    from fleet.model.session import Session
    from fleet.model.settings import Settings

NO_ANSWER = "its host does not answer"
SEARCH_SECONDS = 60  # that a host may take to read all its history from disk


def query_for(sessions: list[str]) -> ScanQuery:
    return {"sessions": sessions, "since": None, "all": False, "hidden": False, "grep": None}


def ask(
    settings: Settings, verb: str, request: Mapping[str, object] | None, quiet: bool = False, slack: float = 0
) -> Iterator[Any]:
    """A command's records from every host. Starts asking now."""
    if not settings["scan.hosts"]:
        return iter(())
    from fleet.sessions import hosts  # noqa: PLC0415 - 17 ms

    return hosts.ask_all(settings, verb, request, quiet, slack)


def on_hosts(settings: Settings, query: ScanQuery | None, quiet: bool = False) -> Iterator[Session]:
    """None is the usual scan."""
    found = ask(settings, "scan", query, quiet, slack=SEARCH_SECONDS if query and query["grep"] else 0)
    return map(piped.session_from, filter(piped.is_session, found))  # a login script may print JSON too


def recent(settings: Settings, everything: bool = False) -> Iterator[Session]:
    remote = on_hosts(settings, {**query_for([]), "all": True} if everything else None)
    yield from scan.recent(settings, everything=everything)
    yield from remote


def that_said(settings: Settings, text: str) -> Iterator[Session]:
    from fleet.sessions import search  # noqa: PLC0415 - 6 ms

    remote = on_hosts(settings, {**query_for([]), "grep": text})
    yield from search.in_all_history(settings, text, hidden=False)
    yield from remote


def named(settings: Settings, word: str) -> list[Session]:
    return list(on_hosts(settings, query_for([word]), quiet=True))


def on_host(settings: Settings, host: str, ids: list[str]) -> list[Session]:
    from fleet.sessions import hosts  # noqa: PLC0415 - 18 ms

    return hosts.ask(host, "scan", query_for(ids), seconds=settings["scan.host_timeout"], quiet=True)


def refreshed(settings: Settings, sessions: dict[str, Session]) -> dict[str, Session]:
    """The same sessions now. One that ends before its first prompt leaves no file at all.

    Those on a host that does not answer stay as they were last seen: they are never called gone.
    """
    found = scan.by_id(settings, [key for key, old in sessions.items() if not old["host"]])
    for host in {old["host"] for old in sessions.values() if old["host"]}:
        there = {key: old for key, old in sessions.items() if old["host"] == host}
        try:
            found |= {session["id"]: session for session in on_host(settings, host, list(there))}
        except FleetError as error:
            complain_once(str(error))
            found |= there
    return {
        key: found.get(key) or {**old, "process": None, "tmux": None, "gate": None} for key, old in sessions.items()
    }


def looked_up(settings: Settings, session: Session) -> Session:
    """As it is now, for a record that does not tell of its process."""
    unseen: Session = {**session, "process": {"pid": None, "status": "unknown", "kind": None, "why": NO_ANSWER}}
    return refreshed(settings, {session["id"]: unseen})[session["id"]]
