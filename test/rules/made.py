"""Made-up facts for the rules. A session's record is derived from them by the code that a scan uses."""

from fleet.agents.claude import summaries
from fleet.model.rules import changes
from fleet.sessions import facts as session_facts
from fleet.setup import config
from fleet.system import times

T = 1_800_000_000  # 2027-01-15T08:00Z, which the cases take for now
SETTINGS = config.with_defaults({"scan.config_dirs": ["/account"], "drive.enabled": True})
LIMIT, OUTAGE, FATAL = "You've hit your session limit", "API Error: 529 Overloaded", "Please run /login"
OWN = {"pid": 7, "start": "70"}


def error(text, at=T - 50, resets_at=None):
    quota = {"resetsAt": resets_at} if resets_at else {}
    return {"text": text, "at": at, "code": None, "status": None, "usage": False, "scripted": False, "quota": quota}


def failure(kind, at=T, resets_at=None):
    return {
        "kind": kind,
        "message": kind,
        "at": at,
        "resets_at": resets_at,
        "scripted": False,
        "one_model": False,
    }


def holder(status, started=T - 9000, changed=T - 40, waiting_for=None):
    process = OWN | {"status": status, "kind": "interactive", "waiting_for": waiting_for, "since": times.iso(changed)}
    if status == "unknown":
        process["why"] = "it runs on another machine"
    unnamed = {"name": None, "name_is_made_up": False}
    return {"process": process, "cwd": None, "started": started, "changed": changed, "prompted": 0} | unnamed


def facts(status="idle", jobs=(), notes=None, **transcript):
    """By default a live session, with hooks, whose second turn ended a minute ago. `status` may be a whole holder."""
    summary = summaries.blank() | {"path": "/t.jsonl", "cwd": "/src", "branch": "main", "turn": "ended"}
    summary |= {"first_prompted": T - 8000, "prompted": T - 500, "replied": T - 60, "active": T - 60}
    if transcript.get("error"):
        summary |= {"turn": "failed", "active": transcript["error"]["at"]}
    sources = session_facts.Sources("session", "/account", summary | transcript)
    sources.holder = holder(status) if isinstance(status, str) else status
    sources.notes |= {"started": T - 9000} | (notes or {})
    sources.jobs, sources.now = list(jobs), T
    return session_facts.of(sources)


def job(kind="resume", **fields):
    made = changes.new("session", kind, T - 1, T - 30, "waits") | {"number": 1, "branch": "main"}
    if kind == "prompt":
        made |= {"text": "Write it", "by": "human"}
    if kind == "cycle":
        made |= {"text": "Go on", "turn": T - 60}
    return made | fields


def sent(kind="resume", at=T - 5, woken=False, **fields):
    attempt = {"at": at, "account": "/account", "offset": 0, "text": "said", "woken": woken}
    return changes.start(job(kind, **fields), attempt)


def run(**fields):
    made = {"name": None, "cwd": "/src", "head": None, "tokens": 0, "since": T - 501, "latest": T - 501, "starts": []}
    made |= dict.fromkeys(("finished", "why", "back", "holder", "own"))
    return made | {"opening": False, "impatient": False, "denied": [], "reminders": 0, "reported": False} | fields


def verdict(word="progress", turn=T - 60, **fields):
    made = {"verdict": word, "reason": "so", "at": turn + 1, "turn": turn, "tree": None, "unchanged": False}
    return made | {"lapsed": False, "results": [], "findings": [], "warnings": [], "rests_on": "a judge"} | fields


def goal(**fields):
    made = {"goal": "Do it", "checks": [], "protect": [], "budget": 1000, "max_cycles": 12, "revision": T - 9000}
    made |= dict.fromkeys(("done_when", "rubric", "tree", "verdict", "unjudged", "halted", "driven", "taken_over"))
    made |= {"tokens": 0, "cycles": 0, "streak": 0, "drive": True, "drive_since": T - 400, "unprompted": False}
    made |= {"may_change": [], "hidden_tests": None, "challenge": False, "retries": 0, "retried": 0}
    return made | {"turn_before": 0, "baseline": []} | fields


def sign(kind, at=T - 10):
    return {"kind": kind, "at": at, "what": f"you {kind}"}


def intent(kind="prompt", at=T - 501, actor="auto", fingerprint="00000000", seen=None):
    return {"number": 1, "at": at, "actor": actor, "kind": kind, "fingerprint": fingerprint, "seen": seen}


def situation(known, **fields):
    """By default all has been checked, and nothing stands in the way."""
    made = {"facts": known, "person": None, "branch": "main", "receipt": None, "running": [], "obstacle": None}
    made |= {"pace": {"started": 0, "answered": 0, "setback": None}, "late_because": "the machine slept"}
    return made | {"sweep": True, "checked": True} | fields
