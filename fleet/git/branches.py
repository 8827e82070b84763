"""Branches: where they are, who has them checked out, and moving them."""

import os
from collections.abc import Mapping
from contextlib import suppress

from fleet.git import checkouts
from fleet.git import commands as git
from fleet.system import folders, programs

# The files in a checkout's git folder that name a branch which is in use there.
IN_USE = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def ref(branch: str) -> str:
    return f"refs/heads/{branch}"


def tip(top: str, branch: str) -> str | None:
    with suppress(programs.Failed):
        return git.run(top, "show-ref", "--verify", "--hash", ref(branch)).strip()
    if folders.is_open(top):  # either raises if it may not be read, which is not the same as no such branch
        folders.is_open(checkouts.repository(top))
    return None


def current(top: str) -> str | None:
    return next(iter(git.lines(top, "symbolic-ref", "-q", "HEAD")), "").removeprefix(ref("")) or None


def is_free(top: str, branch: str) -> bool:
    """Whether a branch of this name can be made. One name cannot be a folder of another."""
    taken = git.run(top, "for-each-ref", "--format=%(refname:lstrip=2)/", ref(branch.partition("/")[0])).lower().split()
    wanted = f"{branch}/".lower()  # as on a file system that ignores case
    return not any(wanted.startswith(one) or one.startswith(wanted) for one in taken)


def is_name(top: str, branch: str) -> bool:
    return git.lines(top, "check-ref-format", "--branch", branch) == [branch] and branch not in ("HEAD", "@")


def contains(top: str, commit: str, ancestor: str) -> bool:
    with suppress(programs.Failed):  # which is also its no
        git.run(top, "merge-base", "--is-ancestor", ancestor, commit)
        return True
    return False


def holder(top: str, branch: str) -> str | None:
    """The checkout that has it checked out, or is rebasing or bisecting it."""
    shared = checkouts.repository(top)
    linked = os.listdir(f"{shared}/worktrees") if os.path.isdir(f"{shared}/worktrees") else []
    for folder in shared, *(f"{shared}/worktrees/{name}" for name in linked):
        if not any(
            checkouts.first_line(f"{folder}/{file}").removeprefix("ref: ") in (ref(branch), branch) for file in IN_USE
        ):
            continue
        if folder != shared:
            return os.path.dirname(os.path.normpath(os.path.join(folder, checkouts.first_line(f"{folder}/gitdir"))))
        if git.lines(shared, "config", "--bool", "core.bare") != ["true"]:
            return top if checkouts.git_folder(top) == shared or checkouts.main(top) == top else checkouts.main(top)
    return None


def move(top: str, branch: str, new: str, old: str | None, why: str) -> None:
    """Only if it is still at `old` or, with None, does not exist."""
    git.run(top, "update-ref", "--create-reflog", "-m", f"fleet: {why}", ref(branch), new, old or "")


def fast_forward(checkout: str, new: str, env: Mapping[str, str]) -> None:
    """With its files. git refuses where that would touch an uncommitted change or an ignored file."""
    options = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-squash", "-q"]
    git.run(checkout, "merge", *options, new, env=env, seconds=git.LONG)


def delete(top: str, branch: str, old: str) -> None:
    """Only if it is still at `old`, and nobody has it checked out."""
    if not holder(top, branch):
        with suppress(programs.Failed):
            git.run(top, "update-ref", "-d", ref(branch), old)
