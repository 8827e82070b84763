"""What the agent has written where git ignores it. The checks see that, and a merge would not have it."""

import itertools
import os
import re
from collections.abc import Iterator

from fleet.goals.workspace import Work, Workspace
from fleet.system import files

BUILT = r"(^|/)(dist|build|out|target|bin|obj|gen|coverage|htmlcov|vendor|tmp|\.[^/]+|[^/]*\.egg-info)/|_version\.py$"
COMPILED = r"\.([cm]?js|d\.ts|c)$"  # if the tree has a source of its name
MOST_LOOKED_AT = 2000  # files in one folder


def is_new(workspace: Workspace, name: str) -> bool:
    """Whether it was written since the goal began, and not by the checks."""
    changed = (files.changed_at(f"{workspace.top}/{name}") or 0) / 1e9
    return workspace.goal["since"] < changed < workspace.output.checks_began


def candidates(work: Work) -> list[str]:
    return [name for name in (work.snapshot.ignored if work.snapshot else []) if not files.is_generated(name)]


def new_paths(workspace: Workspace, work: Work) -> list[str]:
    return [name for name in candidates(work) if is_new(workspace, name)]


def files_at(workspace: Workspace, name: str) -> Iterator[str]:
    if not name.endswith("/"):
        yield name
    elif not files.is_virtual_environment(f"{workspace.top}/{name}"):
        for folder, _, names in os.walk(f"{workspace.top}/{name}"):
            yield from (workspace.name_of(f"{folder}/{one}") for one in names)


def is_source(workspace: Workspace, name: str) -> bool:
    path = f"{workspace.top}/{name}"
    if not files.is_code(name) or files.is_generated(name) or re.search(BUILT, name) or not is_new(workspace, name):
        return False
    small = os.path.isfile(path) and os.path.getsize(path) < files.LARGE
    return small and not re.search(r"(?i)generated|sourceMappingURL", files.read(path))


def stem_of(name: str) -> str:
    return os.path.basename(name).partition(".")[0]


def new_code(workspace: Workspace, work: Work) -> list[str]:
    names = [name for name in candidates(work) if not re.search(BUILT, name)]
    inside = (one for name in names for one in itertools.islice(files_at(workspace, name), MOST_LOOKED_AT))
    sources = [name for name in inside if is_source(workspace, name)]
    held = [*workspace.baseline_paths, *(change.path for change in work.changes)] if sources else []
    stems = set(map(stem_of, filter(files.is_code, held)))
    return [name for name in sources if not (re.search(COMPILED, name) and stem_of(name) in stems)]
