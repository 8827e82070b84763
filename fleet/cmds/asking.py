"""Gather a command's records from every machine or, for named sessions, from theirs."""

from collections.abc import Callable
from typing import TypeVar

from fleet.model.remote import Query
from fleet.model.settings import Settings
from fleet.sessions import choose, everywhere

T = TypeVar("T")


def gather(verb: str, query: Query, settings: Settings, here: Callable[[list[str] | None], list[T]]) -> list[T]:
    """`here` gives this machine's records for some ids or, with None, for all."""
    if not query["sessions"]:
        remote = everywhere.ask(settings, verb, query)
        return [*here(None), *remote]
    ids: dict[str | None, list[str]] = {}
    for session in choose.sessions(settings, query["sessions"]):
        ids.setdefault(session["host"], []).append(session["id"])
    found = here(ids.get(None, []))
    for host, there in ids.items():
        if host:
            found += everywhere.ask({**settings, "scan.hosts": [host]}, verb, {**query, "sessions": there})
    return found
