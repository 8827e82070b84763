"""When an unattended turn, run or process has to end."""

from fleet import Json
from fleet.model.rules import state
from fleet.night import jobs, quota, situation
from fleet.system import times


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
    if session["state"] == "gate" and session["gate"]["kind"] != "dialog" and not session["gate"]["hook"]:
        frozen = quiet > settings["resume.gate_wait"] + 10  # the hook that would have denied it has failed
        return ("stop", f"nobody answered its request: {state.brief(session['gate']['summary'])}") if frozen else None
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
