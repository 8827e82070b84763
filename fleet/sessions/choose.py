"""Which sessions a command is about: its arguments, or else the records on its stdin."""

import os
import re
import sys
from collections.abc import Iterator, Sequence

from fleet import Json
from fleet.agents.claude import history
from fleet.git import checkouts
from fleet.sessions import everywhere, scan
from fleet.store import database as store
from fleet.system import paths, records
from fleet.system.errors import FleetError, Misuse, complain

SHORTEST_PREFIX = 4


def in_folder(sessions: list[Json], folder: str) -> list[Json]:
    tops = checkouts.with_worktrees(os.path.abspath(folder))
    return [
        s
        for s in sessions
        if s["cwd"] and not s["host"] and any(paths.within(os.path.realpath(s["cwd"]), t) for t in tops)
    ]


def listed(sessions: list[Json]) -> str:
    rows = [f"\n  {s['id'][:8]}  {s['name'] or '-'}  {paths.tilde(s['cwd'] or '')}" for s in sessions[:20]]
    return "".join(rows) + (f"\n  and {len(sessions) - 20} more" if len(sessions) > 20 else "")


def live_first(sessions: list[Json]) -> list[Json]:
    """A name outlives `/clear`, and a folder its sessions, so the dead count only where none lives."""
    return [session for session in sessions if session["process"]] or sessions


def matches(settings: Json, word: str) -> list[Json]:
    if word == "." and (caller := os.environ.get("CLAUDE_CODE_SESSION_ID")):
        word = caller
    if exact := scan.by_id(settings, [word]):
        return list(exact.values())
    sessions = scan.recent(settings, hidden=True)
    if word == ".":
        here = os.path.realpath(".")
        exactly = [s for s in sessions if s["cwd"] and os.path.realpath(s["cwd"]) == here]
        return live_first(exactly or in_folder(sessions, "."))
    ids = {session["id"] for session in sessions}
    for account in settings["scan.config_dirs"]:
        ids |= history.listing(account, 1e18, (), lambda _: None)[1]
    ids |= store.every("starting").keys()
    named = live_first([session for session in sessions if session["name"] == word])
    # A name such as "db", even a mistyped one, must not be taken for the start of some id.
    if len(word) >= (8 if named else SHORTEST_PREFIX):
        prefixed = scan.by_id(settings, [one for one in ids if one.startswith(word.lower())])
        named += [session for session in prefixed.values() if session not in named]
    return named or [s for s in scan.recent(settings, everything=True) if s["name"] == word]


def find(settings: Json, word: str) -> Json:
    """The one session that an id, a unique prefix, a name or `.` stands for."""
    found = matches(settings, word)
    if not found and word != ".":  # a session here wins, and HOST:NAME says otherwise
        host, _, name = word.rpartition(":")
        there = settings | {"scan.hosts": [host]} if re.fullmatch(r"[\w.@-]+", host) and name else settings
        found = list(everywhere.ask(there, "scan", {"words": [name if there is not settings else word]}, quiet=True))
    if not found:
        raise FleetError(f"no session matches {word!r}", "fleet --all")
    if len(found) > 1:
        raise FleetError(f"{word!r} matches {len(found)} sessions; use an id:{listed(found)}")
    return found[0]


def with_id(record: Json) -> Json:
    if record.get("ok") is not False and not (isinstance(record.get("id"), str) and record["id"]):
        raise ValueError("the record has no session id")
    return record


def piped(settings: Json) -> Iterator[Json]:
    """The records on stdin, less the results of actions that were refused."""
    if sys.stdin.isatty():
        raise Misuse(f"name a session, or pipe records in.{listed(scan.recent(settings))}")
    return (record for record in records.read(with_id) if record.get("ok") is not False)


def sessions(settings: Json, words: Sequence[str]) -> Iterator[Json]:
    """Each session as it is now, once. One that cannot be found is reported, and the rest go on."""
    seen = set()
    for wanted in words or piped(settings):
        try:
            if isinstance(wanted, str):
                session = find(settings, wanted)
            elif wanted.get("demo"):
                session = wanted
            elif wanted.get("host"):
                if not (there := everywhere.at(settings, wanted["host"], [wanted["id"]])):
                    raise FleetError(f"{wanted['host']}: no session has the id {wanted['id']}")
                session = there[0]
            elif not (session := scan.by_id(settings, [wanted["id"]]).get(wanted["id"], {})):
                raise FleetError(f"no session has the id {wanted['id']}")
        except FleetError as error:
            complain(str(error))
            continue
        if session["id"] not in seen:
            seen.add(session["id"])
            yield session
