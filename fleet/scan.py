"""Session records: the facts about each session, from Claude Code's files."""

import time
from functools import partial

from fleet import TYPE_CHECKING, Json, cache, checkouts, summaries, times
from fleet.claude import activity, history, limits, registry
from fleet.errors import complain

if TYPE_CHECKING:
    from collections.abc import Collection

DAY = 86400
reported: set[str] = set()


def record(session: str, account: str, summary: Json, holder: Json | None, doubt: str | None) -> Json:
    active = summary.get("active") or None
    if not holder:
        process = registry.unknown(doubt) if doubt else registry.unlisted(summary.get("version"), active or 0)
        holder = process and registry.holder({}, process)
    live = holder or {}
    cwd = live.get("cwd") or summary.get("cwd")
    title = summary.get("custom-title") or summary.get("agent-name") or summary.get("ai-title")
    return {
        "id": session,
        "name": live.get("name") or title,
        "cwd": cwd,
        "branch": summary.get("branch") or (checkouts.branch(cwd) if cwd and live else None),
        "transcript": summary.get("transcript"),
        "host": None,
        "account": account,
        "model": summary.get("model"),
        "permission_mode": summary.get("mode"),
        "last_prompt": summary.get("prompt"),
        "last_reply": summary.get("reply"),
        "last_activity": times.iso(active),
        "output_tokens": summary.get("output_tokens", 0),
        "context_tokens": summary.get("usage", 0),
        "turn": summary.get("turn"),
        "process": live.get("process"),
        "ended": None,
        **activity.facts(summary, holder),
        "failure": limits.failure(summary["error"]) if summary.get("turn") == "failed" else None,
        "job": None,
        "goal": None,
    }


def read(settings: Json, after: float, ids: "Collection[str]") -> list[tuple[Json, Json, Json | None]]:
    """The record, summary and holder of each session in `ids`, live, or written since `after`."""
    places: dict[str, tuple[str, history.Files, Json | None, str | None]] = {}
    everyone = after != float("inf")
    for account in settings["scan.config_dirs"]:
        holders, doubt = registry.live(account)
        wanted = {*ids, *holders} if everyone else set(ids)
        found, names = history.listing(account, after, wanted, partial(summaries.owner, account))
        if everyone:
            cache.prune(account, names)
        for session in found.keys() | (holders.keys() & wanted):
            # Accounts can share their transcripts through a link. The one with the process has the session.
            if session not in places or session in holders:
                places[session] = account, found.get(session, {}), holders.get(session), doubt
    known = summaries.gather([(account, s, files) for s, (account, files, *_) in places.items() if files])
    rows = []
    for session, (account, _, holder, doubt) in places.items():
        summary = known.get(session, {})
        for fault in set(summary.get("faults", ())) - reported:
            reported.add(fault)
            complain(fault)
        if holder or session in ids or (summary["active"] or -1) >= after:
            rows.append((record(session, account, summary, holder, doubt), summary, holder))
    return rows


def settled(settings: Json, after: float, ids: "Collection[str]") -> list[tuple[Json, Json]]:
    """As `read`, but a session caught between its two files is read again, so that they agree."""
    rows = {row[0]["id"]: row for row in read(settings, after, ids)}
    deadline = time.monotonic() + activity.FLUSH
    while time.monotonic() < deadline:
        now = time.time()
        behind = [
            s
            for s, (_, summary, holder) in rows.items()
            if holder and activity.trailing(summary, holder, now)
        ]
        if not behind:
            break
        time.sleep(0.03)
        for session in behind:
            del rows[session]
        rows |= {row[0]["id"]: row for row in read(settings, float("inf"), behind)}
    return [(session, summary) for session, summary, _ in rows.values()]


def recent(settings: Json, since: float = DAY, everything: bool = False) -> list[Json]:
    """Sessions that are live or were active lately, newest first."""
    sessions = [row[0] for row in settled(settings, -1 if everything else time.time() - since, ())]
    return sorted(
        sessions, key=lambda session: (session["last_activity"] or "~", session["id"]), reverse=True
    )


def by_id(settings: Json, ids: "Collection[str]") -> dict[str, Json]:
    return {session["id"]: session for session, _ in settled(settings, float("inf"), ids)}
