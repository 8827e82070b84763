"""The files in a worktree that git does not hold, and that could not be made again. They are moved aside."""

import os
import re
import shutil
from collections.abc import Collection, Iterator

from fleet.git import status as git_status
from fleet.git import tree, worktrees
from fleet.model.task import Task, Worktree
from fleet.system import files, paths
from fleet.system.text import few

BY_TOOLS = r"\.egg-info/|(^|/)\.coverage$|\.(pyc|o|tsbuildinfo)$"
BUILT = r"(^|/)(dist|build|target|obj|coverage|htmlcov|\.next|\.cache)/$"
SMALL_BUILD = 200  # files, up to which an ignored folder of such a name is kept all the same


def is_spare(name: str, worktree: Worktree) -> bool:
    """Whether a file is a cache, or is still as it was copied in or set up."""
    changed = (files.changed_at(f"{worktree['path']}/{name}") or 0) / 1e9
    is_cache = bool(files.CACHES & set(name.split("/"))) or re.search(BY_TOOLS, name) is not None
    return is_cache or any(began <= changed <= ended for began, ended in worktree["furnishings"])


def in_folder(folder: str, worktree: Worktree) -> Iterator[str]:
    """Of one that is ignored, or is a repository."""
    path = f"{worktree['path']}/{folder}"
    if files.is_generated(folder) or files.is_virtual_environment(path):
        return
    inside = list(tree.walk(worktree["path"], folder))
    own = [name for name in inside if not files.is_generated(name) and not is_spare(name, worktree)]
    if len(own) > SMALL_BUILD and re.search(BUILT, folder):
        return
    is_new = folder not in worktree["furnished"]
    yield from [folder] if is_new and (own or os.path.lexists(f"{path}.git")) else own


def of(worktree: Worktree, output: Collection[str]) -> list[str]:
    """`output` is what the checks and the set-up are known to have left."""
    top, names = worktree["path"], list[str]()
    found = git_status.listed(top, "--untracked-files=all", "--ignored=matching")
    for name in *found.untracked, *found.ignored:
        if name.endswith("/"):
            names += in_folder(name, worktree)
        elif not is_spare(name, worktree):
            names.append(name)
    names += [name for name in found.modes if os.path.lexists(f"{top}/{name}")]
    return [name for name in names if name not in output]


def keep(task: Task, top: str, names: list[str]) -> str:
    """Returns the folder that they are moved to."""
    folder = f"{paths.state_dir()}/kept/{worktrees.slug(task['name'])}-{task['task'][:8]}"
    while any(os.path.lexists(f"{folder}/{name}") for name in names):
        folder += "+"
    for name in names:
        target = f"{folder}/{name}".rstrip("/")
        paths.private(os.path.dirname(target))
        shutil.move(f"{top}/{name}".rstrip("/"), target)
    return folder


def move_aside(task: Task, top: str, names: list[str]) -> str:
    """Returns what is to be said of them."""
    folder = keep(task, top, names)
    return f"; {few(names, 3)}, which git does not hold, moved to {paths.tilde(folder)}" if names else ""


def rescue(task: Task, worktree: Worktree) -> str:
    """Move aside all that is in a folder which has lost its `.git`, as git can tell nothing of it."""
    path = worktree["path"]
    if not os.path.isdir(path) or os.path.exists(f"{path}/.git") or not (names := sorted(os.listdir(path))):
        return ""
    folder = keep(task, path, names)
    return f"; its worktree had lost its .git file, so all that was in it is moved to {paths.tilde(folder)}"
