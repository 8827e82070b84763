"""The git worktrees that Claude Code makes, inside the main checkout."""

import os
import re

FOLDER = "/.claude/worktrees"


def is_folder(path: str) -> bool:
    return path.endswith(FOLDER)


def main_checkout(cwd: str) -> str:
    return cwd.partition(FOLDER + "/")[0]


def free_name(checkout: str, name: str | None, session: str) -> str:
    """Given the name of a worktree that exists, Claude Code would share it."""
    wanted = re.sub(r"[^A-Za-z0-9_-]+", "-", name or "").strip("-")[:50]
    if wanted and not os.path.exists(f"{checkout}{FOLDER}/{wanted}"):
        return wanted
    return f"{wanted or 'fleet'}-{session[:8]}"


def in_main_checkout(path: str) -> str:
    """The same place there, for a path in one of these worktrees."""
    return re.sub(f"{re.escape(FOLDER)}/[^/]+", "", path, count=1)
