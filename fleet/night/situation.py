"""Gather what the rules for jobs need to know about a session, and queue the resume that it calls for."""

from fleet import Json
from fleet.agents.claude import limits
from fleet.git import checkouts
from fleet.night import jobs, queue
from fleet.sessions.scan import Sighting
from fleet.store import database as store
from fleet.store import intents
from fleet.system import times


def by_fleet(seen: Sighting, kind: str, at: float, text: str = "") -> bool:
    return (intents.behind(seen.id, kind, at, text, slack=60) or {}).get("actor") == "auto"


def prompted(seen: Sighting) -> float:
    """When the person last sent a prompt, as far as the transcript tells."""
    at = seen.summary.get("prompted", 0)
    return 0 if not at or by_fleet(seen, "prompt", at, seen.summary["prompt"]) else float(at)


def person(seen: Sighting) -> tuple[float, str]:
    """The person's last doing that ends automation: when, and what. Hooks see some, the transcript others."""
    summary, note = seen.summary, seen.notes.get("person") or {"at": 0, "what": ""}
    doings = [(note["at"], note["what"]), (prompted(seen), "you sent a new prompt")]
    event, at = summary.get("auto_continue") or (None, 0)
    if event == "cancelled" and not by_fleet(seen, "key", at):
        doings.append((at, "you cancelled the auto-continue"))
    if (at := summary.get("interrupted")) and not by_fleet(seen, "key", at):
        doings.append((at, "you stopped its turn"))
    return max(doings)


def failure_from(error: Json) -> Json:
    found = limits.failure(error)
    exact = {"at": error["at"], "resets_at": found["resets_at"] and times.epoch(found["resets_at"])}
    window = str(error["quota"].get("rateLimitType"))
    return found | exact | {"scripted": error.get("scripted"), "one_model": "opus" in window or "sonnet" in window}


def failure(seen: Sighting) -> Json | None:
    return failure_from(seen.summary["error"]) if seen.record["failure"] else None


def armed(seen: Sighting) -> bool:
    """Whether the transcript says that this process will continue by itself."""
    event, at = seen.summary.get("auto_continue") or (None, 0)
    return bool(
        event == "armed"
        and seen.holder
        and seen.record["failure"]
        and at >= max(seen.holder["started"], seen.summary["error"]["at"])
    )


def busy(session: Json) -> bool:
    """Whether a prompt now would not start a turn of its own. The limit menu does not count."""
    status = (session["process"] or {}).get("status")
    menu = session["failure"] and (session["gate"] or {}).get("kind") == "dialog"
    return bool(status in ("busy", "suspended") or (session["gate"] and not menu))


def of(seen: Sighting, own_jobs: list[Json]) -> Json:
    session, doing = seen.record, person(seen)
    last_word = max(doing[0], max((job["created"] for job in own_jobs if job["by"] == "human"), default=0))
    sat_out = [job for job in own_jobs if job["status"] == "finished" and job["cause"] == "usage"]
    unknown = (session["process"] or {}).get("why")
    return {
        "failure": failure(seen),
        "person": doing,
        "prompted": max(prompted(seen), (seen.notes.get("person") or {}).get("prompted", 0)),
        "replied": seen.summary.get("replied", 0),
        "alive": session["process"] is not None,
        "busy": busy(session) or bool(unknown),
        "changed": (seen.holder or {}).get("changed", 0),
        "waits": unknown and f"it may be live: {unknown}",
        "sat_out": sum(job["created"] > last_word for job in sat_out),
        "halted": (session["goal"] or {}).get("halted"),
        "branch": session["cwd"] and checkouts.branch(session["cwd"]),
        "own_branch": seen.summary.get("branch"),
        "late_because": "the sweep did not run",
    }


def queue_resume(seen: Sighting, settings: Json) -> Json | None:
    """Queue the one resume that the session's failure calls for, if it has none yet."""
    if not seen.record["failure"]:
        return None
    installed, earlier = store.get(store.OURS, "installed"), queue.of([seen.id])
    now_is = of(seen, earlier)
    if not jobs.wanted(earlier, now_is, installed, settings):
        return None
    with store.Transaction():
        if not jobs.wanted(queue.of([seen.id]), now_is, installed, settings):
            return None
        failed = now_is["failure"]
        due, reason = jobs.due_after(failed, settings)
        about = {"by": "auto", "cause": failed["kind"], "failed_at": failed["at"], "branch": now_is["own_branch"]}
        store.log(
            seen.id, "auto", "schedule", f"a resume is due at {times.clock(due, failed['at'])}: {failed['message']}"
        )
        return queue.add(jobs.new(seen.id, due, failed["at"], reason, **about))
