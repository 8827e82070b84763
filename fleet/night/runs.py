"""Begin and end the runs in which sessions work unattended."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.agents.claude import NAME
from fleet.night import ledger
from fleet.store import database, machine
from fleet.store import runs as stored

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.presence import Sign
    from fleet.model.run import Run, Start

MOST_STARTS = 50
AUTO_CONTINUED = f"{NAME} continued by itself"


def new(cwd: str, at: float, tokens: int | None) -> Run:
    return {
        "name": None,
        "cwd": cwd,
        "head": ledger.head(cwd),
        "tokens": tokens,
        "since": at,
        "latest": at,
        "starts": [],
        "finished": None,
        "why": None,
        "back": None,
        "holder": None,
        "own": None,
        "opening": False,
        "impatient": False,
        "denied": [],
        "reminders": 0,
        "reported": False,
    }


def begin(session: str, name: str | None, cwd: str, start: Start, tokens: int | None = None) -> Run:
    """Start a run, or take up the one that the person has not come back to."""
    fresh = stored.unattended(session) or new(cwd, start["at"], tokens)  # git is asked outside the transaction
    with database.Transaction():
        run = stored.unattended(session)
        if not run:
            run = fresh
            stored.put_ledger(session, None)
        run = {**run, "name": name, "latest": start["at"], "starts": [*run["starts"], start][-MOST_STARTS:]}
        run = {**run, "finished": None, "why": None, "reminders": 0, "reported": False}
        stored.put(session, run)
    ledger.write(session)
    return run


def begin_missed(facts: Facts) -> Run | None:
    """The run of an auto-continue that no hook saw."""
    notice, session, run = facts["transcript"]["auto_continue"], facts["session"], facts["notes"]["run"]
    if not notice or notice["event"] != "fired" or not session["cwd"]:
        return None
    installed = machine.installed_at()
    known_until = run["latest"] + 5 if run else 0
    if installed and notice["at"] > max(known_until, installed, time.time() - stored.REMEMBERED):
        return begin(session["id"], session["name"], session["cwd"], {"at": notice["at"], "why": AUTO_CONTINUED})
    return None


def finish(session: str, run: Run, why: str) -> None:
    """Its work is over, unless it has had a new start since it was read."""

    def finished(now: Run) -> Run:
        return {**now, "finished": time.time(), "why": why} if now["latest"] == run["latest"] else now

    stored.update(session, finished)
    ledger.write(session)


def hand_back(session: str, sign: Sign) -> None:
    """The person is back, and any process is theirs."""
    if run := stored.unattended(session):
        stored.update(session, lambda now: {**now, "back": sign["at"], "reported": True, "own": None})
        if not run["finished"]:
            finish(session, run, sign["what"])
