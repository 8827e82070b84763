"""Stop and StopFailure."""

from fleet import Json, hook
from fleet.night import runs
from fleet.store import database as store

MOST_BLOCKS = 2


def stop(payload: Json) -> Json | None:
    """An unattended turn ends with a report, which goes into the ledger."""
    session, said = payload["session_id"], payload.get("last_assistant_message") or ""
    if not (run := runs.unattended(session)) or runs.held_by_another(session, hook.claude_pid()):
        return None
    from fleet.night import ledger, queue

    helpers = any(task.get("type") == "subagent" for task in payload.get("background_tasks") or [])
    # Of a turn that never gives the three sections, its own last words say more than its answer to a reminder.
    if ledger.complete(said) or not run["blocks"]:
        ledger.write(session, said)
    if not ledger.complete(said) and not helpers and run["blocks"] < MOST_BLOCKS:
        runs.update(session, blocks=run["blocks"] + 1)
        return {"decision": "block", "reason": ledger.REMINDER}
    if not helpers and not any(job["status"] == "pending" and job["text"] for job in queue.of([session])):
        runs.finish(session, "its turn is over")
    return None


def failure(payload: Json) -> None:
    """Queue the resume. The payload lacks the reset time, so this waits for the transcript's record."""
    if payload.get("agent_id") or hook.scripted() or not store.get(store.OURS, "installed"):
        return
    from fleet.actions import notify
    from fleet.night import machine, situation
    from fleet.sessions import scan
    from fleet.setup import config
    from fleet.system import paths, times

    session, settings = payload["session_id"], config.load() | {"scan.config_dirs": [paths.account()]}

    def failed() -> scan.Sighting | None:
        seen = scan.sighting(settings, session)
        return seen if seen and seen.record["failure"] else None

    if seen := times.until(failed, 3, every=0.1):
        if situation.queue_resume(seen, settings):
            machine.keep_awake(settings)
        notify.about(settings, seen.record)
