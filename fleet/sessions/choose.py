"""Which sessions a command is about: its arguments, or else the records on its stdin."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fleet import Json
from fleet.agents.claude import accounts, history
from fleet.git import checkouts
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.sessions import everywhere, piped, scan
from fleet.store import notes
from fleet.system import paths, records
from fleet.system.errors import FleetError, Misuse, complain

SHORTEST_PREFIX = 4
MOST_LISTED = 20


class Piped(NamedTuple):
    """A record on stdin: what the choice of a session was based on."""

    id: str
    host: str | None
    gate: str | None  # the id of the request that it showed
    pid: int | None
    has_goal: bool
    demo: bool
    streamed: bool  # it is from fleet-watch, which means it when it names a session again
    record: Json


def in_folder(sessions: list[Session], folder: str) -> list[Session]:
    tops = checkouts.with_worktrees(os.path.abspath(folder))

    def inside(cwd: str) -> bool:
        return any(paths.within(os.path.realpath(cwd), top) for top in tops)

    return [session for session in sessions if session["cwd"] and not session["host"] and inside(session["cwd"])]


def listed(sessions: list[Session]) -> str:
    rows = [f"{one['id'][:8]}  {one['name'] or '-'}  {paths.tilde(one['cwd'] or '')}" for one in sessions[:MOST_LISTED]]
    if len(sessions) > MOST_LISTED:
        rows.append(f"and {len(sessions) - MOST_LISTED} more")
    return "".join(f"\n  {row}" for row in rows)


def live_first(sessions: list[Session]) -> list[Session]:
    """A name can pass to a new session, and a folder outlives its sessions. So the dead count where none lives."""
    return [session for session in sessions if session["process"]] or sessions


def by_prefix(settings: Settings, prefix: str, recent: list[Session]) -> list[Session]:
    ids = {session["id"] for session in recent} | set(notes.all_starting())
    for account in settings["scan.config_dirs"]:
        ids |= history.all_ids(account)
    found = scan.by_id(settings, [one for one in ids if one.startswith(prefix.lower())])
    return list({session["id"]: session for session in found.values()}.values())


def matches(settings: Settings, word: str) -> list[Session]:
    if word == ".":
        word = accounts.calling_session() or word
    if exact := scan.by_id(settings, [word]):
        return list(exact.values())
    recent = scan.recent(settings, hidden=True)
    if word == ".":
        here = os.path.realpath(".")
        exactly = [session for session in recent if session["cwd"] and os.path.realpath(session["cwd"]) == here]
        return live_first(exactly or in_folder(recent, "."))
    found = live_first([session for session in recent if session["name"] == word])
    # A name such as "db", even a mistyped one, must not be taken for the start of some id.
    if len(word) >= (8 if found else SHORTEST_PREFIX):
        named = {session["id"] for session in found}
        found += [session for session in by_prefix(settings, word, recent) if session["id"] not in named]
    return found or [session for session in scan.recent(settings, everything=True) if session["name"] == word]


def on_hosts(settings: Settings, word: str) -> list[Session]:
    host, _, name = word.rpartition(":")
    if name and re.fullmatch(r"[\w.@-]+", host):
        return everywhere.named({**settings, "scan.hosts": [host]}, name)
    return everywhere.named(settings, word)


def find(settings: Settings, word: str) -> Session:
    """The one session that an id, a unique prefix, a name or `.` stands for. One on this machine wins."""
    found = matches(settings, word)
    if not found and word != ".":
        found = on_hosts(settings, word)
    if not found:
        raise FleetError(f"no session matches {word!r}", "fleet --all")
    if len(found) > 1:
        raise FleetError(f"{word!r} matches {len(found)} sessions; use an id:{listed(found)}")
    return found[0]


def take(record: Json) -> Piped | None:
    """None for the result of an action that was refused."""
    if record.get("ok") is False:
        return None
    if "task" in record and not record.get("id"):
        raise ValueError(f"the task {record.get('name') or record['task']} has no session yet")
    if not isinstance(record.get("id"), str) or not record["id"]:
        raise ValueError("the record has no session id")
    gate, process = record.get("gate"), record.get("process")
    return Piped(
        id=record["id"],
        host=str(record["host"]) if record.get("host") else None,
        gate=gate.get("id") if isinstance(gate, dict) else None,
        pid=process.get("pid") if isinstance(process, dict) else None,
        has_goal=bool(record.get("goal")),
        demo=bool(record.get("demo")),
        streamed="previous" in record,
        record=record,
    )


def from_stdin(settings: Settings) -> Iterator[Piped]:
    if sys.stdin.isatty():
        raise Misuse(f"name a session, or pipe records in.{listed(scan.recent(settings))}")
    return (one for one in records.read(take) if one)


def now(settings: Settings, chosen: Piped) -> Session:
    """The session as it is at present."""
    if chosen.demo:
        return piped.session_from(chosen.record)
    if chosen.host:
        found = everywhere.on_host(settings, chosen.host, [chosen.id])
    else:
        found = list(scan.by_id(settings, [chosen.id]).values())
    if not found:
        where = f"{chosen.host}: " if chosen.host else ""
        raise FleetError(f"{where}no session has the id {chosen.id}")
    return found[0]


def sessions(settings: Settings, words: Sequence[str]) -> Iterator[Session]:
    """Each session as it is now, once. One that cannot be found is reported, and the rest go on."""
    seen = set()
    for wanted in words or from_stdin(settings):
        try:
            session = find(settings, wanted) if isinstance(wanted, str) else now(settings, wanted)
        except FleetError as error:
            complain(str(error))
            continue
        if session["id"] not in seen:
            seen.add(session["id"])
            yield session
