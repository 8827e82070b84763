"""The morning's facts: one record per session that did or needs something. No model is asked."""

import time

from fleet import Json
from fleet.model.rules import state
from fleet.night import ledger
from fleet.sessions import scan
from fleet.store import database as store
from fleet.system import times


def entry(seen: scan.Sighting, events: list[Json], settings: Json, after: float) -> Json:
    session = state.add(seen.record, settings, time.time())
    run = seen.notes.get("run") or seen.notes.get("old_run") or {}
    run = run if max(run.get("latest", 0), run.get("finished") or 0) >= after else {}
    report = seen.notes.get("report", {}) if run else {}
    job = session["job"] or {}
    stuck = (
        job.get("held")
        or job.get("reason", "").startswith("held")
        or (job.get("status") == "failed" and session["failure"])
    )
    refused = [e["detail"] for e in events if not e["ok"] and e["action"] not in ("notify", "oracle", "drive")]
    claims = ledger.sections(report.get("said", ""))
    return session | {
        "report": {
            "needs_you": bool(session["state"] in state.NEED_A_PERSON or stuck),
            "claims": claims,
            "said": None if claims else report.get("said") or session["last_reply"],
            "starts": [[times.iso(at), why] for at, why in run.get("starts", []) if at >= after],
            "ended": run.get("why"),
            "commits": report.get("commits", []),
            "files": report.get("files", []),
            "denied": [e["detail"].removeprefix("nobody answered: ") for e in events if e["action"] == "deny"],
            "spent": None if run.get("tokens") is None else session["output_tokens"] - run["tokens"],
            "refusals": list(dict.fromkeys(refused))[-3:],
        }
    }


def entries(settings: Json, since: float) -> list[Json]:
    after = time.time() - since
    events: dict[str, list[Json]] = {}
    for event in store.events(None, after):
        if event["id"] and event["actor"] == "auto":
            events.setdefault(event["id"], []).append(event)
    found = [
        entry(seen, events.get(seen.id, []), settings, after)
        for seen in scan.sightings(settings, after, events).values()
    ]
    cutoff = times.iso(after) or ""
    return [s for s in found if s["report"]["needs_you"] or s["id"] in events or (s["last_activity"] or "") >= cutoff]
