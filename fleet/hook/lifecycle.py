"""SessionStart and SessionEnd."""

import time

from fleet import Json, hook
from fleet.hook import greeting
from fleet.night import runs
from fleet.store import database as store
from fleet.store import intents
from fleet.system import paths, processes

EXITS = {"clear": "you cleared it", "resume": "you left it for another session"}


def forked_from(pid: int) -> str | None:
    import psutil

    from fleet.agents.claude import flags

    given = dict(flags.split(psutil.Process(pid).cmdline()[1:]))
    return next(iter(given.get("--resume") or given.get("-r") or []), None)


def start(payload: Json) -> Json | None:
    from fleet.agents.claude import launch

    session, pid, source = payload["session_id"], hook.claude_pid(), payload.get("source")
    if source == "compact":
        return None
    if (runs.unattended(session) or {}).get("own") == "starting" and store.get(session, "starting"):
        runs.update(session, own=processes.mark(pid))  # in case the sweep that starts it is killed
    if not runs.held_by_another(session, pid):
        described = launch.observe(pid, paths.account()) if pid else None
        with store.Transaction():
            store.put(session, "started", time.time())
            store.put(session, "starting", None)
            if described:
                store.put(session, "launch", described)
    if source == "fork" and (original := forked_from(pid)) and store.get(original, "started"):
        runs.person_did(original, "you forked it")
    return greeting.on_start(payload)


def end(payload: Json) -> None:
    session, now, reason = payload["session_id"], time.time(), payload.get("reason")
    if runs.held_by_another(session, hook.claude_pid()):
        return
    meant = reason != "other" or hook.scripted() or intents.behind(session, "exit", now)
    store.put(session, "ended", {"how": "exit" if meant else "lost", "at": now})
    if reason != "other":
        runs.person_did(session, EXITS.get(reason or "", "you exited it"))
