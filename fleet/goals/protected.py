"""Protected paths, compared by their content on disk, so that neither a commit nor git's index hides a change."""

import hashlib
import os
import re
from contextlib import suppress

from fleet.agents.claude import worktrees
from fleet.git import commands as git
from fleet.git.tree import CACHES
from fleet.model.goal import Survey
from fleet.system import paths, programs
from fleet.system.errors import FleetError

BULKY = {"node_modules", ".venv"}  # looked into only when a pattern names them


def relative(pattern: str, cwd: str) -> str:
    """A path as the shell completed it, as a pattern. Any other leading slash anchors one, as in .gitignore."""
    if os.path.isabs(pattern) and (paths.within(pattern, cwd) or os.path.isfile(pattern)):
        return "./" + os.path.relpath(pattern, cwd)
    return pattern


def matching(names: list[str], patterns: list[str]) -> list[str]:
    """As in .gitignore, but `.` and `./` stand for the directory itself."""
    from pathspec import GitIgnoreSpec  # noqa: PLC0415 - 20 ms

    lines = ["*" if os.path.normpath(one) == "." else re.sub(r"^\./+", "/", one) for one in patterns]
    try:
        return list(map(str, GitIgnoreSpec.from_lines(lines).match_files(names)))
    except (ValueError, re.error) as error:
        raise FleetError(f"--protect takes patterns as in .gitignore: {error}") from None


def digest(path: str) -> str:
    try:
        link = f"{os.readlink(path)}:" if os.path.islink(path) else ""
        if not os.path.isfile(path):
            return link or "absent"
        with open(path, "rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        return link + content + ("x" if os.access(path, os.X_OK) else "")
    except OSError as error:
        return str(error.strerror)


def walk(cwd: str, patterns: list[str]) -> list[str]:
    skipped = CACHES | {name for name in BULKY if not any(name in pattern for pattern in patterns)}
    found = []
    for folder, folders, files in os.walk(cwd):
        links = [name for name in folders if os.path.islink(f"{folder}/{name}")]
        folders[:] = [name for name in folders if name not in skipped and not worktrees.is_folder(f"{folder}/{name}")]
        found += [os.path.relpath(f"{folder}/{name}", cwd) for name in files + links if name not in skipped]
    return found


def ignored(cwd: str, names: list[str]) -> set[str]:
    with suppress(programs.Failed):  # which is also its answer when none is
        answer = git.run(cwd, "check-ignore", "-z", "--stdin", stdin="".join(f"{name}\0" for name in names))
        return set(answer.split("\0")) & set(names)
    return set()


def survey(cwd: str, patterns: list[str]) -> Survey:
    if not patterns:
        return {"files": {}, "ignored": [], "rules": ""}
    every = walk(cwd, patterns)
    fitting = matching(every, patterns)
    left_out = ignored(cwd, fitting)
    named = {pattern for pattern in patterns if os.path.isfile(os.path.join(cwd, pattern))}  # even if git ignores it
    rules = [name for name in every if os.path.basename(name) == ".gitignore"]
    rules += git.lines(cwd, "rev-parse", "--git-path", "info/exclude")
    return {
        "files": {os.path.normpath(name): digest(os.path.join(cwd, name)) for name in set(fitting) - left_out | named},
        "ignored": sorted(left_out),
        "rules": "".join(digest(os.path.join(cwd, name)) for name in sorted(rules)),
    }


def changes(cwd: str, patterns: list[str], before: Survey, by_checks: dict[str, str]) -> list[str]:
    """Build output that git ignores is no change, unless the rules for ignoring changed too."""
    now = survey(cwd, patterns)
    present = set(now["files"])
    if now["rules"] != before["rules"]:
        present.update(now["ignored"])
    found = [name for name, was in before["files"].items() if digest(os.path.join(cwd, name)) != was]
    for name in present - {*before["files"], *before["ignored"]}:
        path = os.path.join(cwd, name)
        if digest(path) != by_checks.get(os.path.realpath(path)):
            found.append(name)
    return sorted(found)
