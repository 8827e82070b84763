"""The worktrees that fleet makes, outside the person's checkout."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress

from fleet.git import branches, checkouts, turns
from fleet.git import commands as git
from fleet.system import paths, programs

INCLUDE = ".worktreeinclude"
TRASH = ".trash"
PARALLEL = ["-c", "checkout.workers=0"]  # one for each core


def slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:50] or "task"


def reserve(top: str, name: str, unique: str, is_claimed: Callable[[str], bool]) -> tuple[str, str]:
    """A new, empty folder, and a branch that does not exist yet."""
    project = os.path.basename(checkouts.main(top))  # as it is, since the table shows it
    folder = paths.private(f"{paths.worktrees_dir()}/{slug(project) if project.lower() in ('', TRASH) else project}")
    known, plain = checkouts.others(top), slug(name)
    prefix = "fleet-" if branches.tip(top, "fleet") else "fleet/"
    for leaf in plain, f"{plain}-{unique[:8]}", f"{plain}-{os.urandom(4).hex()}":
        path, branch = f"{folder}/{leaf}", prefix + leaf
        if path not in known and not is_claimed(path) and branches.is_free(top, branch):
            with suppress(FileExistsError):
                os.mkdir(path)
                return path, branch
    raise programs.Failed(f"there is no free name for a worktree in {folder}")


def turn_to_list(top: str) -> AbstractContextManager[None]:
    """git fails on a worktree that another git is halfway through adding or removing."""
    return turns.take("worktrees", checkouts.repository(top), 90)


def add_empty(top: str, path: str, commit: str, branch: str, env: Mapping[str, str]) -> None:
    """With an index and no files. A branch that exists is reset to the commit."""
    paths.private(os.path.dirname(path))
    with turn_to_list(top):
        git.run(top, "worktree", "add", "-q", "--no-checkout", "--no-track", "-B", branch, "--", path, commit, env=env)
    git.run(path, "read-tree", "HEAD")


def fill_attributes(path: str) -> None:
    """The only files that a merge needs on disk."""
    if names := git.run(path, "ls-files", "-z", "--", ":(glob)**/.gitattributes"):
        git.run(path, "checkout-index", "-u", "-z", "--stdin", stdin=names)


def fill(path: str, env: Mapping[str, str], tree: str = "HEAD") -> None:
    git.run(path, *PARALLEL, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree, env=env, seconds=git.LONG)


def add(top: str, path: str, commit: str, branch: str, env: Mapping[str, str]) -> None:
    add_empty(top, path, commit, branch, env)
    fill(path, env)


def discard(path: str) -> None:
    """A folder leaves its place at once and whole. Deleting its files takes a while, and nothing waits for that."""
    trash = paths.private(f"{paths.worktrees_dir()}/{TRASH}")
    with suppress(FileNotFoundError):
        os.rename(path, f"{trash}/{os.urandom(6).hex()}")
        script = 'cd "$1" && { rm -rf ./* || { chmod -R u+w . && rm -rf ./*; }; }'
        programs.detach(["/bin/sh", "-c", script, "sh", trash], {"PATH": os.defpath})


def remove(top: str, path: str) -> None:
    """With all that it holds, in whatever state it is. `git worktree prune` could hit one of the person's."""
    discard(path)
    with turn_to_list(top), suppress(programs.Failed):  # git does not know it
        git.run(top, "worktree", "remove", "--force", "--force", "--", path)


def included(top: str) -> list[str]:
    """The files of a checkout that git ignores and that its .worktreeinclude names."""
    if not os.path.isfile(f"{top}/{INCLUDE}"):
        return []
    named = git.run(top, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={INCLUDE}").split("\0")[:-1]
    return sorted(git.ignored(top, [name for name in named if not name.endswith("/")]))
