"""The git worktrees that Claude Code makes, inside the main checkout."""

import re

FOLDER = "/.claude/worktrees"


def is_folder(path: str) -> bool:
    return path.endswith(FOLDER)


def main_checkout(cwd: str) -> str:
    return cwd.partition(FOLDER + "/")[0]


def in_main_checkout(path: str) -> str:
    """The same place there, for a path in one of these worktrees."""
    return re.sub(f"{re.escape(FOLDER)}/[^/]+", "", path, count=1)
