"""Protected paths, compared with their content when the goal was bound."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fleet.agents.claude import worktrees
from fleet.git import commands as git
from fleet.goals import ignored, layouts, patterns
from fleet.goals.workspace import Work, Workspace
from fleet.system import files, paths


class Touched(NamedTuple):
    changed: list[str]
    added: list[str]  # new tests and files that git ignores: no change, unless the old tests then fail without them


def among(names: Iterable[str], workspace: Workspace) -> list[str]:
    goal, folder = workspace.goal, workspace.name_of(workspace.cwd)
    fitting = patterns.matching(names, goal["protect"], folder)
    free = set(patterns.matching(fitting, goal["may_change"], folder))
    return [name for name in fitting if name not in free]


def walk(cwd: str, wanted: list[str]) -> list[str]:
    """Installed packages are looked into only when a pattern names them."""
    skipped = {".git", *files.CACHES, *(name for name in files.DEPENDENCIES if name not in " ".join(wanted))}
    found = []
    for folder, folders, names in os.walk(cwd):
        links = [name for name in folders if os.path.islink(f"{folder}/{name}")]
        folders[:] = [name for name in folders if name not in skipped and not worktrees.is_folder(f"{folder}/{name}")]
        found += [os.path.relpath(f"{folder}/{name}", cwd) for name in names + links if name not in skipped]
    return found


def beside_the_tree(workspace: Workspace) -> list[str]:
    """The protected files that no tree holds: all outside git, and in it those that a pattern names outright."""
    cwd, wanted = workspace.cwd, workspace.goal["protect"]
    named = [os.path.normpath(os.path.join(cwd, pattern)) for pattern in wanted]
    named = [path for path in named if os.path.isfile(path)]
    if not workspace.checkout:
        return [*named, *(f"{cwd}/{name}" for name in among(walk(cwd, wanted), workspace))] if wanted else []
    inside = [path for path in named if paths.within(path, workspace.top) and not os.path.islink(path)]
    left_out = git.ignored(cwd, inside) if inside else set()
    return [path for path in named if path in left_out or path not in inside]


def digests(workspace: Workspace, before: list[str]) -> dict[str, str]:
    """The patterns were `before`. A file that they protected keeps its digest, and one that is new there gets none."""
    known, old = workspace.goal["protected"], []
    if not workspace.checkout:
        old = patterns.matching(map(workspace.name_of, beside_the_tree(workspace)), before)
    added = [path for path in beside_the_tree(workspace) if workspace.name_of(path) not in old]
    return {path: files.digest(path) for path in added} | known


@contextmanager
def minding_output(workspace: Workspace) -> Iterator[None]:
    """Around the checks. Outside git, nothing else tells which protected files they made."""
    before = set(beside_the_tree(workspace)) if not workspace.checkout else None
    yield
    if before is not None:
        workspace.output.note_made(set(map(workspace.name_of, set(beside_the_tree(workspace)) - before)))


def matches_nothing(workspace: Workspace) -> bool:
    goal = workspace.goal
    if goal["protected"] or not goal["protect"]:
        return False
    return not among(workspace.baseline_paths, workspace)


def is_only_a_test(name: str, workspace: Workspace) -> bool:
    """Of a new file."""
    path = f"{workspace.top}/{name}"
    if os.path.basename(name) == "conftest.py" and os.path.isfile(path) and os.path.getsize(path) < files.LARGE:
        steers = re.search(layouts.STEERS_OTHERS, files.read(path))
        return not steers or not layouts.has_tests_below(name, workspace.baseline_paths)
    return layouts.role_of(name) == "test"


def touched(workspace: Workspace, work: Work) -> Touched:
    goal = workspace.goal
    if not goal["protect"]:
        return Touched([], [])
    differing = [workspace.name_of(path) for path, was in goal["protected"].items() if files.digest(path) != was]
    named = {os.path.normpath(os.path.join(workspace.cwd, pattern)) for pattern in goal["protect"]}
    changed = [name for name in differing if os.path.normpath(f"{workspace.top}/{name}") in named]
    changed += among([*differing, *(change.path for change in work.changes if change.old)], workspace)
    new = among([change.path for change in work.changes if not change.old], workspace)
    if not workspace.checkout:
        new = list(map(workspace.name_of, beside_the_tree(workspace)))
    known = {*workspace.output.untouched(), *map(workspace.name_of, goal["protected"])}
    new = [name for name in new if name not in known and not workspace.output.has(name)]
    tests = [name for name in new if is_only_a_test(name, workspace)]
    strays = among(ignored.new_paths(workspace, work), workspace)
    return Touched(sorted({*changed, *new} - set(tests)), tests + strays)
