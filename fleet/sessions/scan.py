"""Find sessions, and the facts about each, in the agent's files and fleet's store."""

from __future__ import annotations

import os
import time
from functools import partial

from fleet import TYPE_CHECKING
from fleet.agents.claude import activity, cache, history, registry, summaries
from fleet.model.rules import attention
from fleet.sessions import facts
from fleet.sessions.facts import Sources
from fleet.system import paths, times
from fleet.system.errors import FleetError, complain_once

if TYPE_CHECKING:
    from collections.abc import Collection

    from fleet.agents.claude.summaries import Source
    from fleet.model.facts import Facts, Holder
    from fleet.model.session import Session
    from fleet.model.settings import Settings

NEVER = history.NEVER


def from_files(
    settings: Settings, after: float, ids: Collection[str]
) -> tuple[dict[str, Sources], dict[str, str | None]]:
    """The sessions that the agent knows, and for each account why one that it does not list may be live."""
    places: dict[str, Source] = {}
    holders: dict[str, Holder] = {}
    doubts = {}
    for account in settings["scan.config_dirs"]:
        live, doubts[account] = registry.live(account)
        wanted = set(ids) if after == NEVER else {*ids, *live}
        files, names = history.listing(account, after, wanted, partial(summaries.owner, account))
        if after != NEVER:
            cache.prune(account, names)
        for session in files.keys() | (live.keys() & wanted):
            # Accounts can share their transcripts through a link. The one with the process has the session.
            if session not in places or session in live:
                places[session] = {"account": account, "session": session, "files": files.get(session, {})}
        holders |= live
    known = summaries.gather([place for place in places.values() if place["files"]])
    found = {}
    for session, place in places.items():
        found[session] = Sources(session, place["account"], known.get(session) or summaries.blank())
        found[session].holder = holders.get(session)
    return found, doubts


def add_store(found: dict[str, Sources], settings: Settings) -> None:
    """A store that cannot be read hides no session, and one that does not exist is not even loaded."""
    if not os.path.exists(paths.store_file()):
        return
    from fleet.sessions import stored  # noqa: PLC0415 - 2 ms, for sqlite3

    try:
        stored.add_to(found, settings["scan.config_dirs"])
    except FleetError as error:
        complain_once(str(error))


def with_active_jobs() -> set[str]:
    if not os.path.exists(paths.store_file()):
        return set()
    from fleet.sessions import stored  # noqa: PLC0415 - 2 ms, for sqlite3

    try:
        return stored.with_active_jobs()
    except FleetError as error:
        complain_once(str(error))
        return set()


def read(settings: Settings, after: float, ids: Collection[str]) -> dict[str, Sources]:
    """The sessions in `ids` and, unless `after` is NEVER, those that are live or were active since."""
    found, doubts = from_files(settings, after, ids)
    for session in ids:  # one that never got a prompt has no file, and only its launch tells its account
        found.setdefault(session, Sources(session, "", summaries.blank()))
    add_store(found, settings)
    kept = {}
    for session, sources in found.items():
        for fault in sources.summary["faults"]:
            complain_once(fault)
        if sources.account and (sources.holder or session in ids or (sources.summary["active"] or -1) >= after):
            sources.doubt = doubts[sources.account]
            kept[session] = sources
    return kept


def gather(settings: Settings, after: float, ids: Collection[str] = ()) -> dict[str, Facts]:
    """As `read`, but a session caught between its two files is read again, so that they agree."""
    found = read(settings, after, ids)
    deadline = time.monotonic() + activity.FLUSH
    while time.monotonic() < deadline:
        now = time.time()
        behind = [key for key, one in found.items() if one.holder and activity.trailing(one.summary, one.holder, now)]
        if not behind:
            break
        time.sleep(0.03)
        for session in behind:
            del found[session]
        found |= read(settings, NEVER, behind)
    return {session: facts.of(sources) for session, sources in found.items()}


def recent(
    settings: Settings, since: float = times.DAY, everything: bool = False, hidden: bool = False
) -> list[Session]:
    """Sessions that are live, have a job or were active lately, newest first."""
    now = time.time()
    found = gather(settings, -1 if everything else now - since, with_active_jobs()).values()
    shown = [one["session"] for one in found if everything or hidden or not attention.stays_hidden(one, settings, now)]
    return sorted(shown, key=lambda session: (session["last_activity"] or "~", session["id"]), reverse=True)


def facts_of(settings: Settings, session: str) -> Facts | None:
    return gather(settings, NEVER, [session]).get(session)


def by_id(settings: Settings, ids: Collection[str]) -> dict[str, Session]:
    return {session: one["session"] for session, one in gather(settings, NEVER, ids).items()}


def unstarted(session: str, account: str, cwd: str | None) -> Facts:
    """The facts about a session that has no file and no process."""
    return facts.of(Sources(session, account, {**summaries.blank(), "cwd": cwd}))
