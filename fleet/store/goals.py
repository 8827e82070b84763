"""Goals, and the folders of their snapshots."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.store import database, notebook
from fleet.system import paths

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from fleet.model.goal import Goal


def folder(session: str) -> str:
    """fleet-sweep takes any such folder as a sign that there are goals."""
    return f"{paths.state_dir()}/goals/{session.replace('/', '_')}"


def get(session: str) -> Goal | None:
    found: Goal | None = notebook.get(session, "bound")
    return found


def put(session: str, goal: Goal) -> None:
    notebook.put(session, "bound", goal)


def remove(session: str) -> None:
    import shutil  # noqa: PLC0415 - 2 ms

    notebook.put(session, "bound", None)
    shutil.rmtree(folder(session), ignore_errors=True)


def update(session: str, change: Callable[[Goal], Goal]) -> None:
    with database.Transaction():
        if goal := get(session):
            put(session, change(goal))


def every() -> dict[str, Goal]:
    return notebook.every("bound")


def of_tasks_on(tree: str) -> list[Goal]:
    """Those that started from this tree."""
    condition = (
        f"json_extract(value, '$.task') IS NOT NULL AND json_extract(value, '$.tree') = '{bytes.fromhex(tree).hex()}'"
    )
    return list(notebook.every("bound", condition).values())


def being_driven() -> Collection[str]:
    """The sessions whose driven goal may need another cycle."""
    condition = """json_extract(value, '$.drive') AND json_extract(value, '$.halted') IS NULL
        AND CASE ifnull(json_extract(value, '$.verdict.verdict'), 'progress') WHEN 'progress' THEN 1
        WHEN 'rejected' THEN json_extract(value, '$.retried') < json_extract(value, '$.retries')
            OR json_extract(value, '$.driven') = json_extract(value, '$.verdict.turn') END"""
    return notebook.every("bound", condition).keys()
