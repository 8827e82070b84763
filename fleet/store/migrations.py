"""The steps between the store's formats. Together they are one transaction, so a kill leaves the old format whole.

A step spells out both formats, and so depends on nothing else in fleet that may change.
"""

import json
import os
import sqlite3
from collections.abc import Callable
from typing import Any

from fleet import Json
from fleet.system.errors import MALFORMED

# The tables whose rows change shape also change names or columns. So a process of the old release that is
# still running gets an error from SQLite, and cannot write a row of the old shape.
TABLES_OF_2 = [
    "ALTER TABLE jobs RENAME TO old_jobs",
    "DROP INDEX jobs_active",
    "CREATE TABLE notebook (subject TEXT, kind TEXT, value TEXT, PRIMARY KEY (subject, kind)) WITHOUT ROWID",
    "CREATE INDEX notebook_by_kind ON notebook (kind)",
    "CREATE TABLE gates ("
    "number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, request TEXT, answer TEXT, taken INTEGER)",
    "CREATE TABLE jobs (number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, status TEXT, value TEXT)",
    "CREATE INDEX jobs_by_session ON jobs (session)",
    "CREATE INDEX jobs_active ON jobs (status) WHERE status IN ('pending', 'running')",
    # A notification is known by its request's number, so the numbers go on where they were.
    "INSERT INTO sqlite_sequence SELECT 'gates', seq FROM sqlite_sequence WHERE name = 'requests'",
]


def without(old: Json, *names: str) -> Json:
    return {name: value for name, value in old.items() if name not in names}


def process(mark: object) -> Json | None:
    return {"pid": mark[0], "start": mark[1]} if isinstance(mark, list) else None


def job(number: int, old: Json) -> Json:
    hold = None
    if old["held"]:
        hold = {"reason": old["held"], "hint": None, "lifts": False}
    sent = None
    if old["sent"]:
        sent = {"at": old["sent"], "account": "", "offset": old["offset"], "text": old["said"]}
        sent["woken"] = old.get("woken", False)
    # Format 1 had one count. It goes to the kind of failure that the job met last.
    used = old["attempts"] - (old["status"] == "running")
    tries = {"limits": 0, "outages": 0, "losses": 0}
    tries["limits" if old["cause"] == "usage" else "losses"] = used
    if old["cause"] == "transient":  # whose ceiling is lower, and the earlier tries may have been limits
        tries = {"limits": 0, "outages": min(used, 1), "losses": 0}
    return without(old, "n", "id", "held", "failed_at", "offset", "said", "woken") | {
        "number": number,
        "session": old["id"],
        "waited": old.get("waited", 0),
        "cut_at": old["failed_at"],
        "turn": None,
        "tries": tries,
        "wait": None,
        "hold": hold,
        "sent": sent,
    }


def run(old: Json) -> Json:
    return without(old, "blocks") | {
        "starts": [{"at": at, "why": why} for at, why in old["starts"]],
        "holder": process(old["holder"]),
        "own": process(old["own"]),
        "opening": old["own"] == "starting",
        "impatient": bool(old["impatient"]),
        "reminders": old["blocks"],
    }


def goal(old: Json) -> Json:
    unjudged = old["unjudged"]
    if unjudged:
        unjudged = without(unjudged, "limited") | {"cause": "limit" if unjudged["limited"] else "fault"}
    return without(old, "started") | {
        "unjudged": unjudged,
        "drive_since": old.get("drive_since", 0),
        "unprompted": old.get("unprompted", False) and not old.get("started"),
    }


def presence(old: Json) -> Json:
    """Format 1 ended the driving at once where a sign called for it, so the mildest kind is enough."""
    return {"sign": {"kind": "sent", "at": old["at"], "what": old["what"]}, "prompted": old.get("prompted", 0)}


def starting(old: Json) -> Json:
    return {"until": 0, "cwd": None, "hint": None} | old | {"process": process(old.get("process"))}


def with_process(old: Json) -> Json:
    return old | {"process": process(old["process"])}


def ledger(old: Json) -> Json:
    return {"said": None} | old


def reading(old: Json) -> Json:
    """Format 1 kept a failed call's reading only if it had figures, which is so at a limit."""
    failure = None
    if error := old["error"]:
        failure = {"kind": "usage", "message": error["text"], "at": error["at"]}
        failure |= {"resets_at": error["quota"].get("resetsAt"), "scripted": False, "one_model": False}
    return without(old, "error") | {"failure": failure}


NOTES_OF_1: dict[str, tuple[str, Callable[[Json], Json]]] = {
    "run": ("run", run),
    "old_run": ("past_run", run),
    "report": ("ledger", ledger),
    "goal": ("goal", goal),
    "person": ("presence", presence),
    "starting": ("starting", starting),
    "waiter": ("waiter", with_process),
    "awake": ("inhibitor", with_process),
}


def note(session: str, key: str, old: Any) -> tuple[str, str, object]:
    if key.startswith("quota:"):
        return key.removeprefix("quota:"), "quota", {payers: reading(one) for payers, one in old.items()}
    if key in NOTES_OF_1:
        kind, convert = NOTES_OF_1[key]
        return session, kind, convert(old)
    return session, key, old


def from_1_to_2(connection: sqlite3.Connection) -> None:
    for statement in TABLES_OF_2:
        connection.execute(statement)
    for session, key, value in connection.execute("SELECT id, key, value FROM notes").fetchall():
        subject, kind, new = note(session, key, json.loads(value))
        connection.execute("INSERT INTO notebook VALUES (?, ?, ?)", (subject, kind, json.dumps(new)))
    for number, session, status, value in connection.execute("SELECT n, id, status, job FROM old_jobs").fetchall():
        new = job(number, json.loads(value))
        connection.execute("INSERT INTO jobs VALUES (?, ?, ?, ?)", (number, session, status, json.dumps(new)))
    # A request lasts only as long as its hook's process, which ends here and leaves the dialog open.
    for table in "notes", "old_jobs", "requests":
        connection.execute(f"DROP TABLE {table}")


def launch(old: Json) -> Json:
    """Format 2 had only these two values of the environment, and the names of the variables that decide who pays."""
    variables = {"PATH": old["path"], "CLAUDE_CONFIG_DIR": old["config_dir"]}
    return without(old, "path", "config_dir", "payers") | {
        "at": 0,
        "process": None,
        "effort": None,
        "name": None,
        "variables": {name: value for name, value in variables.items() if value},
        "secrets": dict.fromkeys(old["payers"]),
    }


def from_2_to_3(connection: sqlite3.Connection) -> None:
    """A launch changes its kind with its shape, so that a process of the old release cannot write one."""
    for session, value in connection.execute("SELECT subject, value FROM notebook WHERE kind = 'launch'").fetchall():
        new = json.dumps(launch(json.loads(value)))
        connection.execute("INSERT INTO notebook VALUES (?, 'launched', ?)", (session, new))
    connection.execute("DELETE FROM notebook WHERE kind = 'launch'")


def finding(result: Json) -> Json:
    if result["status"] == 0:
        return {"about": "check", "verdict": "done", "detail": f"{result['command']} passes", "result": None}
    detail = f"{result['command']} fails with {result['status']}"
    return {"about": "check", "verdict": "rejected", "detail": detail, "result": result}


def bound(old: Json, launched: Json | None) -> Json:
    """Format 3 had three of its checks' variables, and left the rest to the caller. Now they are its session's."""
    basics = {name: os.environ.get(name) for name in ("HOME", "USER", "LANG", "TMPDIR")}
    env = basics | (launched["variables"] if launched else {}) | old["env"]
    if verdict := old["verdict"]:
        verdict |= {"start": old["tree"], "lapsed": False, "findings": list(map(finding, verdict["results"]))}
    return old | {
        "may_change": [],
        "hidden_tests": None,
        "hidden_copy": None,
        "challenge": False,
        "retries": 0,
        "retried": 0,
        "since": old["revision"],
        "turn_before": 0,
        "env": {name: value for name, value in env.items() if value and not name.startswith(("ANTHROPIC_", "CLAUDE_"))},
        "secrets": [],
        "rewritten": [],
        "baseline": [],
        "baseline_step": None,
        "protected": {os.path.join(old["cwd"], name): digest for name, digest in old["protected"]["files"].items()},
        "verdict": verdict,
    }


def from_3_to_4(connection: sqlite3.Connection) -> None:
    """A goal changes its kind with its shape."""
    launches = dict(connection.execute("SELECT subject, value FROM notebook WHERE kind = 'launched'").fetchall())
    for session, value in connection.execute("SELECT subject, value FROM notebook WHERE kind = 'goal'").fetchall():
        new = bound(json.loads(value), json.loads(launches.get(session, "null")))
        connection.execute("INSERT INTO notebook VALUES (?, 'bound', ?)", (session, json.dumps(new)))
    connection.execute("DELETE FROM notebook WHERE kind = 'goal'")


def from_4_to_5(connection: sqlite3.Connection) -> None:
    columns = "number INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT UNIQUE, session TEXT, closed REAL, value TEXT"
    connection.execute(f"CREATE TABLE tasks ({columns})")
    connection.execute("CREATE INDEX tasks_by_session ON tasks (session)")
    connection.execute("CREATE INDEX tasks_by_closing ON tasks (closed)")


STEPS = {1: from_1_to_2, 2: from_2_to_3, 3: from_3_to_4, 4: from_4_to_5}


def migrate(connection: sqlite3.Connection) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for old_format, step in STEPS.items():
            # Read under the lock: of several commands that start together, one takes the steps.
            if connection.execute("PRAGMA user_version").fetchone() != (old_format,):
                continue
            try:
                step(connection)
            except MALFORMED as error:
                raise sqlite3.DataError(f"a row is not as format {old_format} has it ({error!r})") from None
            connection.execute(f"PRAGMA user_version = {old_format + 1}")
