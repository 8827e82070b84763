"""A run: the time that a session works unattended, from a job's prompt or an auto-continue on.

It is a note on the session. `finished` says that its work is over, and `back` that the person is.
"""

import time

from fleet import TYPE_CHECKING, Json, goals
from fleet.store import database as store
from fleet.system import processes

if TYPE_CHECKING:
    from fleet.sessions.scan import Sighting

REMEMBERED = 7 * 86400


def unattended(session: str) -> Json | None:
    run: Json | None = store.get(session, "run")
    return run if run and not run["back"] else None


def update(session: str, **fields: object) -> None:
    with store.Transaction():
        if run := store.get(session, "run"):
            store.put(session, "run", run | fields)


def begin(session: str, cwd: str, name: str | None, why: str, at: float, tokens: int | None = None) -> None:
    """Start a run, or take up the one that the person has not come back to."""
    from fleet.git import commands as git
    from fleet.night import ledger

    head = None if unattended(session) else git.head(cwd)
    with store.Transaction():
        run = unattended(session)
        if not run:
            run = dict.fromkeys(("back", "holder", "own", "impatient"))
            run |= {"since": at, "cwd": cwd, "head": head, "tokens": tokens, "denied": [], "starts": []}
            store.put(session, "report", None)
        fresh = {"name": name, "finished": None, "why": None, "blocks": 0, "reported": False, "latest": at}
        store.put(session, "run", run | fresh | {"starts": [*run["starts"], [at, why]][-50:]})
    ledger.write(session)


def finish(session: str, why: str) -> None:
    from fleet.night import ledger

    update(session, finished=time.time(), why=why)
    ledger.write(session)


def person_is_back(session: str, what: str, at: float) -> None:
    if run := unattended(session):
        update(session, back=at, reported=True, own=None)
        if not run["finished"]:
            finish(session, what)


def person_did(session: str, what: str, prompt: bool = False) -> None:
    """The person outranks the automation: this cancels the resume and ends the run."""
    from fleet.night import queue

    now = time.time()
    with store.Transaction():
        before = store.get(session, "person") or {}
        store.put(session, "person", before | {"at": now, "what": what} | ({"prompted": now} if prompt else {}))
        queue.cancel(session, what, now)
    person_is_back(session, what, now)
    if not prompt:  # one from fleet-send leaves the driving on
        goals.take_over(session, what)


def held_by_another(session: str, pid: int) -> Json | None:
    """The run that holds this session in another live process."""
    run = unattended(session)
    holder = run and run["holder"]
    return run if holder and holder[0] != pid and processes.lives(holder) else None


def catch_up(seen: "Sighting") -> Json | None:
    """Take in what hooks missed, from the transcript. Returns the run, if it is still unattended."""
    from fleet.night import situation

    run, (event, fired) = seen.notes.get("run"), seen.summary.get("auto_continue") or (None, 0)
    known = (run or {}).get("latest", 0) + 5
    if event == "fired" and fired > max(known, store.get(store.OURS, "installed") or fired):
        if fired > time.time() - REMEMBERED:
            begin(seen.id, seen.record["cwd"], seen.record["name"], "Claude Code continued by itself", fired)
    elif not run or run["back"]:
        return None
    at, what = situation.person(seen)
    if (run := unattended(seen.id)) and at > run["latest"]:
        person_is_back(seen.id, what, at)
        return None
    return run
