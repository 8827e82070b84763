"""Sessions on this machine and on the hosts, as one fleet. A fleet without hosts never loads ssh's side."""

from fleet import TYPE_CHECKING, Json
from fleet.sessions import scan
from fleet.system.errors import FleetError, complain_once

if TYPE_CHECKING:
    from collections.abc import Iterator


def ask(settings: Json, verb: str, options: Json | None, quiet: bool = False, slack: float = 0) -> "Iterator[Json]":
    if not settings["scan.hosts"]:
        return iter(())
    from fleet.sessions import hosts

    return hosts.everywhere(settings, verb, options, quiet, slack)


def recent(settings: Json) -> "Iterator[Json]":
    remote = ask(settings, "scan", None)
    yield from scan.recent(settings)
    yield from remote


def at(settings: Json, host: str, ids: list[str]) -> list[Json]:
    from fleet.sessions import hosts

    return hosts.ask(host, "scan", {"words": ids}, seconds=settings["scan.host_timeout"], quiet=True)


def refreshed(settings: Json, sessions: dict[str, Json]) -> dict[str, Json]:
    """The same sessions now. One that ends before its first prompt leaves no file at all.

    Those on a host that does not answer stay as they were last seen: they are never called gone.
    """
    found = scan.by_id(settings, [key for key, old in sessions.items() if not old.get("host")])
    for host in {old["host"] for old in sessions.values() if old.get("host")}:
        there = {key: old for key, old in sessions.items() if old.get("host") == host}
        try:
            found |= {session["id"]: session for session in at(settings, host, list(there))}
        except FleetError as error:
            complain_once(str(error))
            found |= there
    return {key: found.get(key) or old | {"process": None, "gate": None} for key, old in sessions.items()}
