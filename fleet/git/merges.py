"""Merges in a worktree of fleet's. A task lands as one new commit, so history does not show where two sides parted."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress

from fleet.git import branches, commits
from fleet.git import commands as git
from fleet.system import programs

UNREMEMBERED = ["-c", "rerere.enabled=false"]  # or an old resolution would hide a conflict


def conflicts(top: str) -> list[str]:
    rows = git.run(top, "ls-files", "--unmerged", "-z").split("\0")[:-1]
    return sorted({row.partition("\t")[2] for row in rows})


def attempt(top: str, env: Mapping[str, str], *arguments: str) -> list[str]:
    """Returns the files that are left in conflict."""
    try:
        git.run(top, *UNREMEMBERED, *arguments, env=env, seconds=git.LONG)
    except programs.Failed:
        if found := conflicts(top):
            return found
        raise
    return []


def apply(top: str, old: str, new: str, env: Mapping[str, str]) -> list[str]:
    """Merge the change between two commits into the index and the files."""
    change = commits.plain(top, new, [old], "The task", env)
    return attempt(top, env, "cherry-pick", "--no-commit", change)


def under_way(top: str) -> str | None:
    """The commit that is being merged."""
    return next(iter(git.lines(top, "rev-parse", "-q", "--verify", "MERGE_HEAD")), None)


def begin(top: str, commit: str, env: Mapping[str, str]) -> list[str]:
    """Merge it, and commit nothing."""
    options = ["--no-commit", "--no-ff", "--no-squash", "--no-autostash", "--no-verify-signatures", "-q"]
    return attempt(top, env, "merge", *options, commit)


def after(top: str, commit: str, base: str, env: Mapping[str, str]) -> str:
    """A commit with the same files, which descends from `base`. Merging it brings what differs from that."""
    if branches.contains(top, commit, base):
        return commit
    return commits.plain(top, commit, [commit, base], "The target of a repair", env)


def would_conflict(top: str, one: str, other: str) -> list[str]:
    """The files in which two commits do. git before 2.38 cannot tell, and names none."""
    with suppress(programs.Failed), tempfile.TemporaryDirectory() as scratch:
        env = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": git.objects_of(top)}
        done = git.attempt(top, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", one, other, env=env)
        return done.stdout.split("\0")[1:-1] if done.returncode == 1 else []
    return []
