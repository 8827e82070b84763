"""Which process holds each session, from Claude Code's `sessions/<pid>.json` and its `--bg` jobs."""

from __future__ import annotations

import json
import os
import sys
import time

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude.messages import version
from fleet.system import paths, processes, times
from fleet.system.errors import MALFORMED

if TYPE_CHECKING:
    from fleet.model.facts import Holder
    from fleet.model.session import Process

OURS = "f1ee7000-"  # how the ids of fleet's own model calls begin, which are no sessions
NO_STATUS = "this Claude Code does not say what its process is doing"
NOT_LISTED = "its process lives, but this Claude Code does not list it"
STATUSES = ("idle", "busy", "waiting", "shell")
# From this version on, a session that is missing from the registry is known to have no process.
RELIABLE_FROM = (2, 1, 139)


def load(path: str) -> Json | None:
    """A small JSON file, or None if it is gone. They are rewritten in place: a torn one is read again."""
    for attempt in range(3):
        try:
            with open(path, "rb") as file:
                entry = json.loads(file.read(1 << 20))
            return entry if isinstance(entry, dict) else {}
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except (OSError, ValueError):
            time.sleep(0.005 * attempt)
    return {}


def names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []


def unknown(why: str, pid: int | None = None, kind: str | None = None) -> Process:
    return {"pid": pid, "status": "unknown", "kind": kind, "why": why}


def other_namespace(domain: str) -> bool:
    if not processes.LINUX:
        return domain != sys.platform
    return not domain.endswith(os.readlink("/proc/self/ns/pid"))


def other_machine(domain: str) -> bool:
    """A home folder can be shared between machines, whose first pid namespaces have the same number."""
    theirs = domain.partition(":")[2].partition(":")[0]
    if len(theirs) != 32 or not os.path.exists("/etc/machine-id"):
        return False
    with open("/etc/machine-id") as file:
        return file.read().strip() not in ("", theirs)


def seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and 0 < milliseconds < 1e14 else None


def process_of(entry: Json) -> Process | None:
    """The process behind an entry, or None if it is surely dead: a killed one leaves its file behind."""
    pid, domain, start = int(entry["pid"]), entry.get("pidDomain"), entry.get("procStart")
    kind = entry.get("kind")
    try:
        if domain and other_namespace(domain):
            return unknown("it runs in another pid namespace", pid, kind)
        found = processes.probe(pid)
        if not found or (start and not processes.same_start(str(start), found[0])):
            elsewhere = domain and other_machine(domain)
            return unknown("it runs on another machine", pid, kind) if elsewhere else None
    except (OSError, ValueError):
        return unknown("its process cannot be inspected", pid, kind)
    if parked := entry.get("parkedJobId"):  # its pane shows the agent view, or the job through it
        return {
            **unknown("its conversation is moving to a background job", pid, kind),
            "hint": f"claude attach {parked}",
        }
    if not start or entry.get("status") not in STATUSES:
        return unknown(NO_STATUS, pid, kind)
    return {
        "pid": pid,
        "status": "suspended" if found[1] else entry["status"],
        "kind": kind,
        "start": found[0],
        "entrypoint": entry.get("entrypoint"),
        "waiting_for": entry.get("waitingFor") if entry["status"] == "waiting" else None,
        "since": times.iso_or_none(seconds(entry.get("statusUpdatedAt") or entry.get("updatedAt"))),
    }


def holder(entry: Json, process: Process) -> Holder:
    return {
        "process": process,
        "name": entry["name"] if isinstance(entry.get("name"), str) else None,
        "name_is_made_up": entry.get("nameSource") == "derived",
        "cwd": entry["cwd"] if isinstance(entry.get("cwd"), str) else None,
        "started": seconds(entry.get("startedAt")) or 0,
        "changed": seconds(entry.get("statusUpdatedAt")) or 0,
        "prompted": seconds(entry.get("promptedAt")) or 0,
        "release": str(entry.get("version") or "") or None,
    }


def job(account: str, name: str) -> Json:
    return load(f"{account}/jobs/{name}/state.json") or {}


def is_spare(entry: Json) -> bool:
    """A process that the agent view keeps ready for the next new session."""
    return bool(entry.get("spare")) and not entry.get("promptedAt")


def has_jobs(account: str) -> bool:
    return bool(names(account + "/jobs"))


def has_job_for(account: str, session: str) -> bool:
    return any(job(account, name).get("sessionId") == session for name in names(account + "/jobs"))


def parked_in(account: str, pid: int | None) -> str | None:
    """The session of the background job that a process has handed its own to."""
    name = (load(f"{account}/sessions/{pid}.json") or {}).get("parkedJobId")
    session = job(account, name).get("sessionId") if name else None
    return session if isinstance(session, str) else None


def left_behind(account: str, session: str) -> list[Holder]:
    """A dead session's processes in a terminal, as they were when they were killed."""
    entries = (load(f"{account}/sessions/{name}") for name in names(account + "/sessions") if name.endswith(".json"))
    own = [one for one in entries if one and one.get("sessionId") == session and one.get("kind") == "interactive"]
    return [holder(one, unknown("it is dead", one.get("pid"))) for one in own if one.get("entrypoint") == "cli"]


def on_unlisted_account(account: str) -> dict[str, Holder]:
    """The holders on an account that fleet is not set to look after, whose transcripts are linked to one that it is."""
    why = f"it runs on the account {paths.tilde(account)}; add that to scan.config_dirs"
    found = live(account)[0].items()
    return {session: {**one, "process": unknown(why, one["process"]["pid"])} for session, one in found}


def live(account: str) -> tuple[dict[str, Holder], str | None]:
    """The holder of each live session, and why a session that is not among them may be live too."""
    held: dict[str, list[Holder]] = {}
    doubt = None
    try:
        for name in names(account + "/sessions"):
            # The .key files beside these are secrets.
            if not name.endswith(".json") or (entry := load(f"{account}/sessions/{name}")) is None:
                continue
            try:
                is_session = not entry["sessionId"].startswith(OURS) and not is_spare(entry)
                if is_session and (process := process_of(entry)):
                    held.setdefault(entry["sessionId"].strip(), []).append(holder(entry, process))
            except MALFORMED:
                if name[:-5].isdecimal() and processes.probe(int(name[:-5])):
                    doubt = f"{account}/sessions/{name} cannot be read"
        for name in names(account + "/jobs"):
            state = job(account, name)
            if state.get("state") in ("working", "blocked") and isinstance(state.get("sessionId"), str):
                pending = unknown("its --bg job is unfinished, and Claude Code restarts those", kind="bg")
                held.setdefault(state["sessionId"], [holder(state, {**pending, "hint": f"claude attach {name}"})])
    except OSError as error:
        doubt = f"{error.filename} cannot be listed"
    return {session: foremost(holders) for session, holders in held.items()}, doubt


def foremost(holders: list[Holder]) -> Holder:
    """Of the processes that hold one session, the one whose status matters most."""
    order = ("waiting", "busy", "shell", "idle", "suspended", "unknown")
    first, *others = sorted(holders, key=lambda one: (order.index(one["process"]["status"]), -one["changed"]))
    if others:
        first["process"]["others"] = [other["process"]["pid"] for other in others]
    return first


def holder_of(account: str, session: str) -> Holder | None:
    return live(account)[0].get(session)


def in_background(process: Process) -> bool:
    """Whether it is a `--bg` job, which has no terminal."""
    return process["kind"] == "bg"


def embedded_in(process: Process) -> str | None:
    """The editor or the SDK that it runs under, in place of a terminal."""
    entrypoint = process.get("entrypoint")
    return None if entrypoint == "cli" else entrypoint


def is_scripted(process: Process) -> bool:
    """Whether it is `claude -p` or an SDK's run, which has no person."""
    return (process.get("entrypoint") or "").startswith("sdk")


def without_entry(account: str, pid: int) -> Process | None:
    """What is known of a live process that had the session at its start. With an entry, it has gone on to another."""
    return None if os.path.exists(f"{account}/sessions/{pid}.json") else unknown(NOT_LISTED, pid)


def unlisted(written_by: str | None, active: float) -> Process | None:
    """What is known of the process of a session that has no entry."""
    if () < version(written_by) < RELIABLE_FROM and active > processes.boot_time():
        return unknown(f"Claude Code {written_by} is too old to list its processes")
    return None
