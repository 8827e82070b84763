"""Goals: what the user wants of a session, the oracle that judges it and the engine that drives it."""

from fleet import Json
from fleet.store import database as store
from fleet.system import paths


def folder(session: str) -> str:
    """Where a goal's snapshots are. The sweep takes any such folder as a sign that there are goals."""
    return f"{paths.state_dir()}/goals/{session.replace('/', '_')}"


def remove(session: str) -> None:
    import shutil

    store.put(session, "goal", None)
    shutil.rmtree(folder(session), ignore_errors=True)


def update(session: str, **fields: object) -> None:
    with store.Transaction():
        if goal := store.get(session, "goal"):
            store.put(session, "goal", goal | fields)


def take_over(session: str, why: str) -> None:
    """The person has the session now, until they give --drive again."""
    goal: Json | None = store.get(session, "goal")
    if goal and goal["drive"]:
        update(session, drive=False, taken_over=why)
        store.log(session, "human", "drive", f"ended, as {why}")
