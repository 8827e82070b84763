"""fleet-reap: end unattended turns that churn, note the runs that are over, and close fleet's own processes."""

import time
from collections.abc import Iterator

from fleet import Json
from fleet.actions import notify
from fleet.model.rules import state
from fleet.night import endings, ledger, runs, situation
from fleet.sessions import notes, scan
from fleet.store import database as store

KEPT_FOR = 90 * 86400  # intents, and the goal of a session whose transcript is gone


def review(seen: scan.Sighting, settings: Json) -> Json | None:
    """Bring a session's run up to date, tell of one that is over, and return it if it is unattended."""
    if not (run := runs.catch_up(seen)):
        return None
    situation.queue_resume(seen, settings)
    session = scan.by_id(settings, [seen.id])[seen.id] if seen.record["failure"] else seen.record
    if not run["finished"] and (why := endings.ending(session)) and time.time() - run["latest"] > 2:
        if seen.summary.get("replied", 0) > run["since"] and "said" not in store.get(seen.id, "report"):
            from fleet.agents.claude import conversation

            ledger.write(seen.id, conversation.whole(session)["last_reply"])
        runs.finish(seen.id, why)
    run = runs.unattended(seen.id)
    if run and run["finished"] and (session["job"] or {}).get("status") != "failed":
        hint = f"fleet-handoff {run['cwd']}"
        notify.once(settings, session, "finished", run["latest"], f"Its unattended run ended: {run['why']}.", hint)
    return run


def tidy(settings: Json, now: float) -> None:
    """Once a day, drop what is old, so that a year of use costs no time."""
    if abs(now - (store.get(store.OURS, "tidied") or 0)) < 86400:
        return
    from fleet import goals

    bound = store.every("goal")
    for session in bound.keys() - {
        key for key, one in scan.by_id(settings, bound).items() if one["transcript"] or one["process"]
    }:
        if now - bound[session]["revision"] > KEPT_FOR:
            goals.remove(session)
    with store.Transaction():
        for session, run in store.every("run").items():
            if now - run["latest"] > runs.REMEMBERED:
                store.put(session, "old_run", run)
                store.put(session, "run", None)
        store.run("DELETE FROM intents WHERE at < ?", now - KEPT_FOR)
        store.put(store.OURS, "tidied", now)


def run(settings: Json, dry_run: bool = False) -> Iterator[Json]:
    now = time.time()
    ids = [session for session, one in store.every("run").items() if not one["back"]]
    for seen in scan.sightings(settings, now - scan.DAY, ids).values():
        if not dry_run and not notes.hidden(seen.record, seen.notes.get("hidden"), settings):
            notify.about(settings, seen.record)
        found = runs.unattended(seen.id) if dry_run else review(seen, settings)
        session = state.add(seen.record, settings, now)
        if found and (
            endings.decide(session, found, settings, now) or (not dry_run and endings.crossed(session, found, settings))
        ):
            from fleet.actions import reap

            yield from reap.reap(settings, seen.id, dry_run)
    if not dry_run:
        tidy(settings, now)
