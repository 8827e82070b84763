"""Session records: the facts about each session, from Claude Code's files and fleet's notes."""

import os
import time
from functools import partial

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude import activity, cache, history, limits, registry, summaries
from fleet.git import checkouts
from fleet.sessions import notes
from fleet.system import paths, times
from fleet.system.errors import FleetError, complain_once

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

DAY = 86400
NEVER = float("inf")  # as `after`: only the sessions that are asked for by id


class Sighting:
    """All that is known of one session. `record` is the part that commands print."""

    def __init__(self, session: str, account: str, holder: Json | None, doubt: str | None) -> None:
        self.id, self.account, self.holder, self.doubt = session, account, holder, doubt
        self.files: history.Files = {}
        self.summary: Json = {}
        self.notes: Json = {}
        self.record: Json = {}

    def describe(self) -> None:
        summary, launch = self.summary, self.notes.get("launch", {})
        active = summary.get("active") or None
        holder = self.holder or notes.starting(self.notes.get("starting"))
        if not holder:
            old = registry.unlisted(summary.get("version"), active or 0)
            process = registry.unknown(self.doubt) if self.doubt else old
            holder = process and registry.holder({}, process)
        live = holder or {}
        cwd = live.get("cwd") or summary.get("cwd") or launch.get("cwd")
        title = summary.get("custom-title") or summary.get("agent-name") or summary.get("ai-title")
        self.record = {
            "id": self.id,
            "name": live.get("name") or title,
            "cwd": cwd,
            "branch": summary.get("branch") or (checkouts.branch(cwd) if cwd else None),
            "transcript": summary.get("transcript"),
            "host": None,
            "account": self.account,
            "model": summary.get("model"),
            "permission_mode": summary.get("mode"),
            "last_prompt": summary.get("prompt"),
            "last_reply": summary.get("reply"),
            "last_activity": times.iso(active),
            "output_tokens": summary.get("output_tokens", 0),
            "context_tokens": summary.get("usage", 0),
            "turn": summary.get("turn"),
            "process": live.get("process"),
            "ended": None if holder else notes.ended(self.notes),
            **activity.facts(summary, holder, self.notes.get("requests", [])),
            "failure": limits.failure(summary["error"]) if summary.get("turn") == "failed" else None,
            "job": notes.job(self.notes.get("jobs", [])),
            "unattended": bool((run := self.notes.get("run")) and not run["back"]),
            "goal": notes.goal(self.notes.get("goal"), summary),
            "quota": self.notes.get("quota"),
        }


def from_store(ask: "Callable[[], Json]") -> Json:
    """A store that cannot be read hides no session, and one that does not exist is not even loaded."""
    try:
        return ask() if os.path.exists(paths.state_dir() + "/fleet.db") else {}
    except FleetError as error:
        complain_once(str(error))
        return {}


def read(settings: Json, after: float, ids: "Collection[str]") -> list[Sighting]:
    """The sessions in `ids` and, unless `after` is NEVER, those that are live or were active since."""
    seen: dict[str, Sighting] = {}
    doubts = {}
    for account in settings["scan.config_dirs"]:
        holders, doubts[account] = registry.live(account)
        wanted = set(ids) if after == NEVER else {*ids, *holders}
        found, names = history.listing(account, after, wanted, partial(summaries.owner, account))
        if after != NEVER:
            cache.prune(account, names)
        for session in found.keys() | (holders.keys() & wanted):
            # Accounts can share their transcripts through a link. The one with the process has the session.
            if session not in seen or session in holders:
                seen[session] = Sighting(session, account, holders.get(session), doubts[account])
                seen[session].files = found.get(session, {})
    known = summaries.gather([(one.account, one.id, one.files) for one in seen.values() if one.files])
    noted = from_store(lambda: notes.about({*ids, *seen}))
    readings = from_store(lambda: notes.readings(settings["scan.config_dirs"]))
    for session in ids:  # one that never got a prompt has no file but fleet's
        if session not in seen and (account := noted.get(session, {}).get("launch", {}).get("account")) in doubts:
            seen[session] = Sighting(session, account, None, doubts[account])
    for one in seen.values():
        one.summary, one.notes = known.get(one.id, {}), noted.get(one.id, {})
        if not one.holder and (account := one.notes.get("launch", {}).get("account")) in doubts:
            one.account = account
        one.notes["quota"] = readings.get(one.account)
        for fault in one.summary.get("faults", ()):
            complain_once(fault)
        one.describe()
    return [one for one in seen.values() if one.holder or one.id in ids or (one.summary["active"] or -1) >= after]


def sightings(settings: Json, after: float, ids: "Collection[str]") -> dict[str, Sighting]:
    """As `read`, but a session caught between its two files is read again, so that they agree."""
    seen = {one.id: one for one in read(settings, after, ids)}
    deadline = time.monotonic() + activity.FLUSH
    while time.monotonic() < deadline:
        now = time.time()
        behind = [one.id for one in seen.values() if one.holder and activity.trailing(one.summary, one.holder, now)]
        if not behind:
            break
        time.sleep(0.03)
        for session in behind:
            del seen[session]
        seen |= {one.id: one for one in read(settings, NEVER, behind)}
    return seen


def recent(settings: Json, since: float = DAY, everything: bool = False, hidden: bool = False) -> list[Json]:
    """Sessions that are live, have a job or were active lately, newest first."""
    found = sightings(settings, -1 if everything else time.time() - since, from_store(notes.with_jobs)).values()
    shown = [
        o.record for o in found if everything or hidden or not notes.hidden(o.record, o.notes.get("hidden"), settings)
    ]
    return sorted(shown, key=lambda session: (session["last_activity"] or "~", session["id"]), reverse=True)


def sighting(settings: Json, session: str) -> Sighting | None:
    return sightings(settings, NEVER, [session]).get(session)


def by_id(settings: Json, ids: "Collection[str]") -> dict[str, Json]:
    return {session: one.record for session, one in sightings(settings, NEVER, ids).items()}
