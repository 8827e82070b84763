"""The patterns of --protect and --may-change, which are those of .gitignore, from the goal's directory."""

import os
import re
from collections.abc import Iterable

from fleet.system import paths
from fleet.system.errors import FleetError


def relative(pattern: str, cwd: str) -> str:
    """A path as the shell completed it, as a pattern. Any other leading slash anchors one, as in .gitignore."""
    if os.path.isabs(pattern) and (paths.within(pattern, cwd) or os.path.isfile(pattern)):
        return "./" + os.path.relpath(pattern, cwd)
    return pattern


def matching(names: Iterable[str], patterns: list[str], folder: str = ".") -> list[str]:
    """Of paths in a tree, for patterns from one of its folders. `.` and `./` stand for that folder itself."""
    if not patterns:
        return []
    from pathspec import GitIgnoreSpec  # noqa: PLC0415 - 20 ms

    lines = ["*" if os.path.normpath(one) == "." else re.sub(r"^\./+", "/", one) for one in patterns]
    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise FleetError(f"--protect and --may-change take patterns as in .gitignore: {error}") from None
    prefix = "" if folder == "." else f"{folder}/"
    above = [os.path.normpath(f"{folder}/{one}") for one in patterns if ".." in one.split("/")]

    def fits(name: str) -> bool:
        inside = name.startswith(prefix) and spec.match_file(name.removeprefix(prefix))
        return inside or any(paths.within(name, one) for one in above)

    return list(filter(fits, names))


def given(patterns: list[str], cwd: str) -> list[str]:
    """As they are stored. One that is no pattern is refused."""
    stored = [relative(pattern, cwd) for pattern in patterns]
    matching([], stored)
    return stored
