"""The records of a made-up backlog, halfway through its night."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.system.times import iso

if TYPE_CHECKING:
    from fleet.model.task import Size, TaskRecord, TaskStatus


def records(now: float) -> list[TaskRecord]:
    def task(
        name: str, goal: str, status: TaskStatus, reason: str, size: Size | None = None, hint: str | None = None
    ) -> TaskRecord:
        return {
            "task": f"demo-{name}",
            "demo": True,
            "name": name,
            "goal": goal,
            "status": status,
            "reason": reason,
            "after": ["paging"] if name == "api-docs" else [],
            "id": None,
            "dir": "/demo/api",
            "checkout": "/demo/api",
            "worktree": None,
            "branch": None if status in ("queued", "landed") else f"fleet/{name}",
            "onto": "night",
            "priority": 0,
            "at": iso(now - 4 * 3600),
            "since": iso(now - 3600),
            "account": "",
            "needs_you": hint is not None,
            "hint": hint,
            "dropped": False,
            "commit": None,
            "target": "night",
            "size": size,
            "conflicts_with": [],
        }

    def size(files: int, added: int, removed: int) -> Size:
        return {"files": files, "added": added, "removed": removed}

    tests = "the checks pass only with its changes to test_dates.py"
    return [
        task(
            "rate-limit",
            "Limit each key to 100 requests a minute",
            "landed",
            "landed on night as 4be0c21d; 1 check passed",
            size(4, 118, 6),
        ),
        task(
            "drop-v0", "Remove the v0 routes", "landed", "landed on night as 91c7a3f0; 1 check passed", size(7, 3, 412)
        ),
        task("utc-dates", "Return all dates in UTC", "blocked", tests, size(3, 41, 29), "fleet-land utc-dates"),
        task("paging", "Page the list of orders", "running", "Runs Bash: make test"),
        task("api-docs", "Document the paging", "queued", "waits for paging, which is running"),
    ]
