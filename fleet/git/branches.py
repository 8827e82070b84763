"""Branches: where they are, who has them checked out, and moving them."""

import os
from collections.abc import Mapping
from contextlib import suppress

from fleet.git import checkouts
from fleet.git import commands as git
from fleet.system import folders, programs

# The files in a checkout's git folder that name a branch which is being rebased or bisected there.
IN_USE = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
ON_A_BRANCH = "ref: refs/heads/"
IN_A_REFTABLE = ON_A_BRANCH + ".invalid"  # all that the file HEAD holds there


def ref(branch: str) -> str:
    return f"refs/heads/{branch}"


def tip(top: str, branch: str) -> str | None:
    with suppress(programs.Failed):
        return git.run(top, "show-ref", "--verify", "--hash", ref(branch)).strip()
    if folders.is_open(top):  # either raises if it may not be read, which is not the same as no such branch
        folders.is_open(checkouts.repository(top))
    return None


def current_in(git_folder: str) -> str | None:
    """The branch that the checkout with this git folder is on."""
    head = checkouts.first_line(f"{git_folder}/HEAD")
    if head == IN_A_REFTABLE:
        return git.run(git_folder, "--git-dir=.", "branch", "--show-current").strip() or None
    return head.removeprefix(ON_A_BRANCH) if head.startswith(ON_A_BRANCH) else None


def current(top: str) -> str | None:
    """Unlike `checkouts.branch`, which may not run git, it knows that of a reftable too."""
    return current_in(checkouts.git_folder(top))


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
        in_use = [checkouts.first_line(f"{folder}/{file}").removeprefix(ref("")) for file in IN_USE]
        if branch not in (*in_use, current_in(folder)):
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
