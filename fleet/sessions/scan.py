"""Find sessions, and the facts about each, in the agent's files and fleet's store."""

from __future__ import annotations

import os
import time
from functools import partial

from fleet import TYPE_CHECKING
from fleet.agents.claude import accounts, activity, cache, history, names, registry, summaries
from fleet.sessions import facts, windows
from fleet.sessions.facts import Sources
from fleet.system import paths, times
from fleet.system.errors import complain_once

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
        cached = [] if after == NEVER else cache.names(account)
        files, gone = history.listing(account, history.Wanted(after, wanted, partial(summaries.owner, account)), cached)
        cache.prune(account, gone)
        for session in files.keys() | (live.keys() & wanted):
            # Accounts can share their transcripts through a link. The one with the process has the session.
            if session not in places or session in live:
                places[session] = {"account": account, "session": session, "files": files.get(session, {})}
        holders |= live
    for account in accounts.linked_to(settings["scan.config_dirs"]):
        holders = registry.on_unlisted_account(account) | holders
    known = summaries.gather([place for place in places.values() if place["files"]])
    first_names, found = names.first_seen(holders), {}
    for session, place in places.items():
        found[session] = Sources(session, place["account"], known.get(session) or summaries.blank())
        found[session].holder = holders.get(session)
        found[session].first_name = first_names.get(session)
    return found, doubts


def add_store(found: dict[str, Sources], settings: Settings) -> None:
    """A store that does not exist is not even loaded."""
    if os.path.exists(paths.store_file()):
        from fleet.sessions import stored  # noqa: PLC0415 - 2 ms, for sqlite3

        with stored.Tolerant():
            stored.add_to(found, settings["scan.config_dirs"])


def with_active_jobs() -> set[str]:
    if os.path.exists(paths.store_file()):
        from fleet.sessions import stored  # noqa: PLC0415 - 2 ms, for sqlite3

        with stored.Tolerant():
            return stored.with_active_jobs()
    return set()


def successor(sources: Sources) -> str | None:
    """The id that a conversation has moved to. Before its first prompt, only its process tells."""
    summary, holder = sources.summary, sources.holder
    if holder and holder["process"]["status"] == "unknown" and not summary["prompted"]:
        return summary["continued_in"] or registry.parked_in(sources.account, holder["process"]["pid"])
    reopened = holder and holder["started"] > summary["continued_at"]  # by the person, under its old id
    return None if reopened else summary["continued_in"]


def follow_moves(found: dict[str, Sources], settings: Settings) -> None:
    """Put each conversation that has moved under its new id alone, in the store too."""
    for old in [one for one in found.values() if successor(one)]:
        from fleet.sessions import stored  # noqa: PLC0415 - 2 ms, for sqlite3

        while (new_id := successor(old)) and old.session in found and new_id not in old.former_ids:
            new = found.get(new_id) or from_files(settings, NEVER, [new_id])[0].get(new_id)
            if not new and not registry.has_job_for(old.account, new_id):
                break  # its job was removed before it had a file
            new = found[new_id] = new or Sources(new_id, old.account, summaries.blank())
            new.former_ids += [*old.former_ids, old.session]
            del found[old.session]
            with stored.Tolerant():
                stored.move(old.session, new_id, old.summary["output_tokens"])
            old = new


def inherit(sources: Sources, settings: Settings) -> None:
    """A conversation that has moved is copied to its new file only with its next prompt. Until then that has a name."""
    before, own = sources.notes["moved_from"], sources.summary
    if before and not own["active"] and (old := from_files(settings, NEVER, [before])[0].get(before)):
        name = own["name"] or old.summary["name"]
        sources.summary = {**old.summary, "name": name, "continued_in": None, "output_tokens": 0}


def read(settings: Settings, after: float, ids: Collection[str]) -> dict[str, Sources]:
    """The sessions in `ids` and, unless `after` is NEVER, those that are live or were active since."""
    found, doubts = from_files(settings, after, ids)
    follow_moves(found, settings)
    moved = {session for sources in found.values() for session in sources.former_ids}
    for session in set(ids) - found.keys() - moved:  # it never got a prompt, and only its launch tells its account
        found[session] = Sources(session, "", summaries.blank())
    add_store(found, settings)
    kept = {}
    for session, sources in found.items():
        inherit(sources, settings)
        for fault in sources.summary["faults"]:
            complain_once(fault)
        asked_for = any(one in ids for one in (session, *sources.former_ids))
        if sources.account and (sources.holder or asked_for or (sources.summary["active"] or -1) >= after):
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
        asked = [one for session in behind for one in (session, *found.pop(session).former_ids)]
        found |= read(settings, NEVER, asked)
    return {session: facts.of(sources) for session, sources in found.items()}


def stays_hidden(facts: Facts, settings: Settings) -> bool:
    if facts["notes"]["hidden"] is None:
        return False
    from fleet.model.rules import attention  # noqa: PLC0415 - 2 ms

    return attention.stays_hidden(facts, settings, time.time())


def listed(settings: Settings, after: float, ids: Collection[str], hidden: bool) -> list[Session]:
    """As `read` chooses them, newest first."""
    found = gather(settings, after, ids).values()
    shown = [one["session"] for one in found if hidden or not stays_hidden(one, settings)]
    windows.fill_in(shown)
    return sorted(shown, key=lambda session: (session["last_activity"] or "~", session["id"]), reverse=True)


def recent(
    settings: Settings, since: float = times.DAY, everything: bool = False, hidden: bool = False
) -> list[Session]:
    """Sessions that are live, have a job or were active lately."""
    return listed(settings, -1 if everything else time.time() - since, with_active_jobs(), everything or hidden)


def facts_of(settings: Settings, session: str) -> Facts | None:
    """Under its new id, if its conversation has moved."""
    return next(iter(gather(settings, NEVER, [session]).values()), None)


def by_id(settings: Settings, ids: Collection[str]) -> dict[str, Session]:
    """By the id that was asked for, which one that has moved no longer has."""
    found = gather(settings, NEVER, ids).items()
    windows.fill_in(one["session"] for _, one in found)
    return {key: one["session"] for session, one in found for key in (session, *one["former_ids"]) if key in ids}


def unstarted(session: str, account: str, cwd: str | None) -> Facts:
    """The facts about a session that has no file and no process."""
    return facts.of(Sources(session, account, {**summaries.blank(), "cwd": cwd}))
