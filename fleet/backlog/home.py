"""Where a task's repository is."""

import os

from fleet.model.task import Task


def checkout_of(task: Task) -> str:
    """The one that it was queued in or, if that was a worktree that is gone, the main one."""
    folder, name = os.path.split(task["repository"])
    return folder if name == ".git" and not os.path.exists(f"{task['checkout']}/.git") else task["checkout"]
