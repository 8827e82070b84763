"""fleet-reap: end unattended turns that churn, note the runs that are over, and close fleet's own processes."""

import time
from collections.abc import Iterator

from fleet import Json, notes, notify, scan, state, store, times
from fleet.night import jobs, ledger, quota, runs, situation

KEPT_FOR = 90 * 86400  # intents, and the goal of a session whose transcript is gone


def own(run: Json, session: Json) -> bool:
    process = session["process"] or {}
    return bool(process.get("start")) and run["own"] == [process["pid"], process["start"]]


def decide(session: Json, run: Json, settings: Json, now: float) -> tuple[str, str] | None:
    """What to do about an unattended session, `stop` or `close`, and why."""
    job, quiet = session["job"] or {}, now - times.epoch(session["since"]) if session["since"] else 0
    if own(run, session) and now - run["latest"] > settings["resume.reap_after"]:
        return "close", f"its process was still there {times.span(now - run['latest'])} after fleet's last prompt"
    if session["state"] == "stalled" and session["process"]["status"] == "busy":
        churns = quiet >= settings["resume.churn_after"]
        return ("stop", f"it showed no progress for {times.span(quiet)}") if churns else None
    idle = (session["process"] or {}).get("status") == "idle" and job.get("status") not in jobs.ACTIVE
    goes_on = (session["goal"] or {}).get("drive") and session["state"] == "idle"
    return ("close", "its work is finished") if own(run, session) and idle and run["finished"] and not goes_on else None


def crossed(session: Json, run: Json, settings: Json) -> tuple[str, float] | None:
    """The reserve that a session at work has run into."""
    working = session["state"] in ("run", "stalled") and session["process"]["status"] == "busy"
    return quota.standing(session, settings, run["latest"])[0] if working else None


def ending(session: Json) -> str | None:
    """Why a run is over, if it is."""
    job = session["job"] or {}
    if situation.busy(session) or (job.get("status") in jobs.ACTIVE and not job["held"]):
        return None
    if (session["process"] or {}).get("status") == "unknown":
        return None
    if session["failure"]:
        return str(job.get("reason") if job.get("status") != "finished" and job else session["failure"]["message"])
    if session["turn"] != "ended":
        return "its turn was stopped" if session["process"] else "its process ended in the middle of a turn"
    return "its turn is over"


def review(seen: scan.Sighting, settings: Json) -> Json | None:
    """Bring a session's run up to date, tell of one that is over, and return it if it is unattended."""
    if not (run := runs.catch_up(seen)):
        return None
    situation.queue_resume(seen, settings)
    session = scan.by_id(settings, [seen.id])[seen.id] if seen.record["failure"] else seen.record
    if not run["finished"] and (why := ending(session)) and time.time() - run["latest"] > 2:
        if seen.summary.get("replied", 0) > run["since"] and "said" not in store.get(seen.id, "report"):
            from fleet.claude import conversation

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
        if found and (decide(session, found, settings, now) or (not dry_run and crossed(session, found, settings))):
            from fleet.actions import reap

            yield from reap.reap(settings, seen.id, dry_run)
    if not dry_run:
        tidy(settings, now)
