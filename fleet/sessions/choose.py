"""Which sessions a command is about: its arguments, or else the records on its stdin."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fleet import Json
from fleet.agents.claude import accounts, history, registry
from fleet.git import checkouts
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.sessions import everywhere, handles, piped, scan
from fleet.store import notes
from fleet.system import paths, records, text
from fleet.system.errors import FleetError, Misuse, complain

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
        return any(paths.is_below(cwd, top) for top in tops)

    return [session for session in sessions if session["cwd"] and not session["host"] and inside(session["cwd"])]


def row(session: Session) -> str:
    handle = f"{session['host']}:{session['id'][:8]}" if session["host"] else session["id"][:8]
    title = session.get("title") if session.get("title") != session["name"] else None
    cells = handle, session["name"] or "-", paths.tilde(session["cwd"] or ""), title or ""
    return "  ".join(map(text.line, cells)).rstrip()


def listed(sessions: list[Session]) -> str:
    rows = [row(session) for session in sessions[:MOST_LISTED]]
    if len(sessions) > MOST_LISTED:
        rows.append(f"and {len(sessions) - MOST_LISTED} more")
    return "".join(f"\n  {row}" for row in rows)


def meant(settings: Settings, sessions: list[Session]) -> list[Session]:
    """Of those with one name or folder. The dead count where none lives, and the hidden where none is shown."""
    found = [session for session in sessions if session["process"]] or sessions
    if len(found) < 2:
        return found
    return scan.listed(settings, scan.NEVER, {session["id"] for session in found}, hidden=False) or found


def named(settings: Settings, name: str, sessions: list[Session]) -> list[Session]:
    """By fleet's name for it, or by the one that the agent shows for it now. Neither outranks the other."""
    found = meant(settings, [session for session in sessions if session["name"] == name])
    live = (registry.live(account)[0] for account in settings["scan.config_dirs"])
    so_called = {session for holders in live for session, holder in holders.items() if holder["name"] == name}
    return found + [session for session in sessions if session["id"] in so_called and session["name"] != name]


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
        exactly = [session for session in recent if session["cwd"] and paths.is_same(session["cwd"], ".")]
        return meant(settings, exactly or in_folder(recent, "."))
    found = named(settings, word, recent)
    # A name such as "db", even a mistyped one, must not be taken for the start of some id.
    if len(word) >= (8 if found else handles.SHORTEST_PREFIX):
        by_name = {session["id"] for session in found}
        found += [session for session in by_prefix(settings, word, recent) if session["id"] not in by_name]
    return found or named(settings, word, scan.recent(settings, everything=True))


def on_hosts(settings: Settings, word: str) -> list[Session]:
    if parts := handles.on_host(word):
        host, name = parts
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


def looked_up(settings: Settings, session: Session) -> Session:
    """As it is now, for a record that does not tell of its process. Its id may be as short as fleet prints it."""
    is_short = handles.SHORTEST_PREFIX <= len(session["id"]) < handles.WHOLE_ID
    if is_short and session["host"]:
        raise ValueError("a session on a host needs its whole id")
    found = by_prefix(settings, session["id"], scan.recent(settings)) if is_short else []
    if len(found) > 1:
        raise ValueError(f"the id {session['id']} fits {len(found)} sessions")
    return found[0] if found else everywhere.looked_up(settings, session)


def take(record: Json) -> Piped | None:
    """None for the result of an action that was refused."""
    if record.get("ok") is False:
        return None
    if "task" in record and not record.get("id"):
        raise ValueError(f"the task {record.get('name') or record['task']} has no session yet")
    if not isinstance(record.get("id"), str) or not record["id"]:
        raise ValueError("the record has no session id")
    if not record["id"].isprintable():
        raise ValueError(f"{record['id']!a} is not a session id")
    if record.get("demo"):
        piped.session_from(record)  # which is all there is of it, so it must be sound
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
