"""Protected paths, compared by their content on disk, so that neither a commit nor git's index hides a change."""

import hashlib
import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase

from fleet import Json
from fleet.git import commands as git
from fleet.goals.tree import CACHES
from fleet.system import programs

BULKY = {"node_modules", ".venv"}  # looked into only when a pattern names them


def matches(path: str, pattern: str) -> bool:
    """As in .gitignore: without a slash it fits at any depth, and a folder covers all that is in it."""
    pattern = pattern.rstrip("/")
    forms = {os.path.normpath(pattern), os.path.normpath(pattern.replace("**/", ""))}
    forms |= set() if "/" in pattern else {f"*/{pattern}"}
    return pattern == "." or any(fnmatchcase(path, form) or fnmatchcase(path, f"{form}/*") for form in forms)


def digest(path: str) -> str:
    try:
        link = f"{os.readlink(path)}:" if os.path.islink(path) else ""
        if not os.path.isfile(path):
            return link or "absent"
        with open(path, "rb") as file:
            return f"{link}{hashlib.file_digest(file, 'sha256').hexdigest()[:32]}{'x' * os.access(path, os.X_OK)}"
    except OSError as error:
        return str(error.strerror)


def walk(cwd: str, patterns: list[str]) -> list[str]:
    skipped, found = CACHES | {name for name in BULKY if not any(name in p for p in patterns)}, []
    for folder, folders, files in os.walk(cwd):
        links = [name for name in folders if os.path.islink(f"{folder}/{name}")]
        folders[:] = [
            name for name in folders if name not in skipped and not f"{folder}/{name}".endswith("/.claude/worktrees")
        ]
        found += [os.path.relpath(f"{folder}/{name}", cwd) for name in files + links if name not in skipped]
    return found


def ignored(cwd: str, names: list[str]) -> set[str]:
    with suppress(programs.Failed):  # which is also its answer when none is
        return set(git.run(cwd, "check-ignore", "-z", "--stdin", stdin="".join(f"{n}\0" for n in names)).split("\0"))
    return set()


def survey(cwd: str, patterns: list[str]) -> Json:
    """Each protected file's digest, the ignored ones apart, and a digest of the rules for ignoring."""
    if not patterns:
        return {"files": {}, "ignored": [], "rules": ""}
    every = walk(cwd, patterns)
    named = [pattern for pattern in patterns if os.path.isfile(os.path.join(cwd, pattern))]
    fitting = [name for name in every if any(matches(name, pattern) for pattern in patterns)]
    skip = ignored(cwd, fitting) & set(fitting)
    rules = [name for name in every if re.search(r"(^|/)\.gitignore$", name)] + git.lines(
        cwd, "rev-parse", "--git-path", "info/exclude"
    )
    return {
        "files": {os.path.normpath(name): digest(os.path.join(cwd, name)) for name in {*fitting} - skip | {*named}},
        "ignored": sorted(skip),
        "rules": "".join(digest(os.path.join(cwd, name)) for name in sorted(rules)),
    }


def changes(cwd: str, patterns: list[str], before: Json, by_checks: Json) -> list[str]:
    """Build output that git ignores is no change, unless the rules for ignoring changed too."""
    now = survey(cwd, patterns)
    new = now["files"].keys() | (now["ignored"] if now["rules"] != before["rules"] else [])
    new -= {*before["files"], *before["ignored"]}
    added = [name for name in new if digest(path := os.path.join(cwd, name)) != by_checks.get(os.path.realpath(path))]
    return sorted(added + [name for name, was in before["files"].items() if digest(os.path.join(cwd, name)) != was])
