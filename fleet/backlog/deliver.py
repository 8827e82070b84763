"""Commit a task's judged tree on its branch."""

import os
import re
import shlex
import textwrap

from fleet.backlog import batches
from fleet.backlog.work import Work
from fleet.git import branches, commits, merges
from fleet.git import commands as git
from fleet.git.objects import Change, folders_above
from fleet.git.status import SUBMODULE
from fleet.model import hints
from fleet.model.settings import Settings
from fleet.model.task import Delivered, Task
from fleet.system import files, paths, secrets
from fleet.system.errors import FleetError
from fleet.system.text import few

MOST_BYTES = 10 << 20  # of one file
SUBJECT = 72  # characters
KEPT_FILES = 1000
MARKERS = r"(?m)^(<{7}|>{7})( |$)"
TRANSLATIONS = r"(^|/)(_?locales?|i18n|lang|translations)/"  # whose files have names such as passwords.json


class Unresolved(FleetError):
    """A repair has left markers."""


def message_for(task: Task) -> str:
    """Its own words, unless the person has given others."""
    goal = (
        secrets.mask(task["message"] or task["terms"]["goal"])
        .replace("\0", "")
        .encode(errors="replace")
        .decode()
        .strip()
    )
    first, _, rest = goal.partition("\n")
    if len(first) <= SUBJECT:
        return f"{first}\n\n{rest}"
    subject = textwrap.wrap(first, SUBJECT - 1)[0]
    return f"{subject}…\n\n{goal}"


def inner_repository(change: Change, top: str) -> bool:
    inner = any(folder and os.path.exists(f"{top}/{folder}/.git") for folder in folders_above(change.path))
    return inner or (change.new is not None and change.new.mode == SUBMODULE)


def is_secret(name: str, text: str) -> bool:
    return not re.search(TRANSLATIONS, name) and files.is_secret(name, text)


def why_unfit(change: Change, work: Work) -> str | None:
    """To be committed. What the file had before is no news."""
    name, path = change.path, f"{work.worktree['path']}/{change.path}"
    if not change.new or os.path.islink(path) or not os.path.isfile(path) or name in work.goal["may_change"]:
        return None
    old_size = work.objects.sizes([change.old]).get(change.old, 0) if change.old else 0
    if os.path.getsize(path) > MOST_BYTES:
        return None if old_size > MOST_BYTES else f"is larger than {MOST_BYTES >> 20} MB"
    text = files.read(path)
    if not is_secret(name, text) and not secrets.tokens_in(text):
        return None
    old = work.objects.read([change.old])[change.old] if change.old and 0 < old_size <= MOST_BYTES else ""
    has_new_token = secrets.tokens_in(text) - secrets.tokens_in(old)
    is_newly_secret = is_secret(name, text) and not (change.old and is_secret(name, old))
    return "may hold a secret" if has_new_token or is_newly_secret else None


def has_markers(path: str) -> bool:
    return os.path.isfile(path) and re.search(MARKERS, files.read(path)) is not None


def unsettled(task: Task, top: str) -> str | None:
    """A conflict in a binary file, or with a deletion, has no markers to show whether the agent has seen to it."""
    left = [name for name, digest in task["conflicts"].items() if digest == files.digest(f"{top}/{name}")]
    return f"it left the conflict in {few(left)} as it was, which may undo the other side's change" if left else None


def refuse_unfit(task: Task, work: Work, changes: list[Change]) -> None:
    top = work.worktree["path"]
    if left := [name for name in task["conflicts"] if has_markers(f"{top}/{name}")]:
        raise Unresolved(f"there are still conflict markers in {few(left, 20)}", hints.RETRY)
    if inner := [change.path for change in changes if inner_repository(change, top)]:
        raise FleetError(
            f"it changed a submodule or an inner repository, which fleet does not commit: {few(inner)}",
            "fleet-diff TASK",
        )
    if unfit := {change.path: why for change in changes if (why := why_unfit(change, work))}:
        named = few([f"{name} {why}" for name, why in unfit.items()], between="; ")
        allow = shlex.join(f"--may-change={name}" for name in [*work.goal["may_change"], *unfit])
        anyway = f"fleet-goal {work.workspace.session[:8]} {allow} | fleet-oracle"
        raise FleetError(f"it is not committed: {named}. To allow that: {anyway}", hints.RETRY)


def stage(task: Task, work: Work, changes: list[Change]) -> str:
    """On the task's branch, whichever the agent has left checked out."""
    top, branch = work.worktree["path"], work.worktree["branch"]
    if branches.current(top) != branch:
        git.run(top, "symbolic-ref", "HEAD", branches.ref(branch))
    changed, removed = [one.path for one in changes if one.new], [one.path for one in changes if not one.new]
    return commits.stage(top, work.worktree["base"], changed, removed, batches.environment_of(task))


def commit(task: Task, work: Work, staged: str, settings: Settings) -> str:
    """Unless that is done: git finishes a commit whose caller was killed."""
    top = work.worktree["path"]

    def is_committed() -> bool:
        return commits.tree_of(top, "HEAD") == staged and not merges.under_way(top)

    env = batches.furnishing_of(task, top).env
    try:
        if not is_committed():
            commits.commit(top, message_for(task), env, settings["oracle.check_timeout"])
    except commits.Refused as error:
        if not is_committed():
            raise FleetError(str(error), hints.LAND) from None
    return git.run(top, "rev-parse", "HEAD").strip()


def run(task: Task, cwd: str | None, changed_tests: str | None, settings: Settings) -> Delivered:
    """`cwd` is where its session works."""
    work = Work(task, settings)
    top, base, verdict = work.worktree["path"], work.worktree["base"], work.goal["verdict"]
    assert verdict and verdict["tree"]
    if cwd and not paths.within(os.path.realpath(cwd), top):
        raise FleetError(f"its session has left its worktree for {cwd}", "fleet-diff TASK")
    if moved := work.workspace.changed_since(verdict["tree"]):
        raise FleetError(f"files have changed since they were judged: {few(moved)}", hints.LAND)
    changes = work.changes(verdict["tree"])
    refuse_unfit(task, work, changes)
    staged = stage(task, work, changes)
    if staged != work.as_tree(changes):
        raise FleetError("its files changed while they were committed", hints.LAND)
    new = commit(task, work, staged, settings)
    names, size = commits.measure(top, base, new)
    return {
        "commit": new,
        "base": base,
        "tree": work.tree_now(),  # which a hook may have changed
        "files": names[:KEPT_FILES],
        "size": size,
        "doubt": "; ".join(filter(None, [changed_tests, unsettled(task, top)])) or None,
    }
