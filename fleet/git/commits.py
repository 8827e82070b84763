"""Commits as the person would make them, with their identity, hooks and signing, but with nobody to ask."""

import os
import tempfile
from collections.abc import Collection, Mapping

from fleet.git import commands as git
from fleet.model.task import Size
from fleet.system import programs, secrets, times
from fleet.system.errors import FleetError
from fleet.system.text import few

HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": ":", "SSH_ASKPASS_REQUIRE": "never"}
OF_A_PROMPT = ("GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY")  # where a signing program would ask
SIGNING = 30  # seconds, after which a commit without hooks must be waiting for a passphrase or a touch
FORESIGHT = 8  # seconds
KEPT_OUTPUT = 1500  # characters, from the end


class Refused(FleetError):
    """A hook or the signing failed, or waited for an answer."""


def unattended(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in (*git.OF_A_CALLER, *OF_A_PROMPT)} | NO_PROMPTS


def hook_path(top: str, name: str, env: Mapping[str, str]) -> str:
    path = programs.output(["git", "rev-parse", "--git-path", f"hooks/{name}"], env=unattended(env), cwd=top)
    return os.path.join(top, path.rstrip("\n"))


def has_hooks(top: str, env: Mapping[str, str]) -> bool:
    folder = hook_path(top, "", env)
    return any(os.access(os.path.join(folder, name), os.X_OK) for name in HOOKS)


def check_identity(top: str, env: Mapping[str, str]) -> None:
    for role in "GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT":
        if programs.run(["git", "var", role], env=unattended(env), cwd=top).returncode:
            raise FleetError(
                "git does not know who you are, so nothing could be committed", "git config user.email ADDRESS"
            )


def run_commit(top: str, message: str, env: Mapping[str, str], hook_seconds: float | None) -> None:
    argv = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "rerere.enabled=false", "commit", "-q"]
    argv += ["--allow-empty", "--cleanup=whitespace", "--file=-"]
    seconds, culprit = (hook_seconds, "a commit hook or the signing") if hook_seconds else (SIGNING, "the signing")
    try:
        done = programs.run(argv, message, seconds=seconds, env=unattended(env), cwd=top)
    except programs.TimedOut:
        raise Refused(f"{culprit} did not end within {times.span(seconds)}, and may wait for an answer") from None
    if done.returncode:
        said = secrets.mask(done.stdout + done.stderr).strip()[-KEPT_OUTPUT:] or f"exit status {done.returncode}"
        raise Refused(f"the commit failed{', in a hook or the signing' if hook_seconds else ''}: {said}")


def unstaged(top: str) -> set[str]:
    return set(git.run(top, "diff", "--name-only", "-z", "--no-renames").split("\0")[:-1])


def commit(top: str, message: str, env: Mapping[str, str], hook_seconds: float) -> str:
    """Of the index. A hook may rewrite files and add them, but not take in what was left out."""
    if not has_hooks(top, env):
        run_commit(top, message, env, None)
        return git.run(top, "rev-parse", "HEAD").strip()
    before, staged, edited = git.head(top), git.run(top, "write-tree").strip(), unstaged(top)
    left_out = {*edited, *git.run(top, "ls-files", "-z", "--others", "--exclude-standard").split("\0")}
    run_commit(top, message, env, hook_seconds)
    new = git.run(top, "rev-parse", "HEAD").strip()
    if taken := sorted(left_out & set(measure(top, staged, new)[0])):
        git.run(top, "reset", "-q", before or "HEAD")
        raise Refused(f"a commit hook added what is no part of the task: {few(taken)}")
    if rewritten := sorted(unstaged(top) - edited):
        raise Refused(f"a commit hook changed files, and did not add them: {few(rewritten)}")
    return new


def foreseen_trouble(top: str, message: str, env: Mapping[str, str]) -> str | None:
    """What the signing, or the hook that reads messages, would say. Nothing is committed."""
    env = unattended(env)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(message)
        file.flush()
        tries = {"the commit-msg hook": [hook_path(top, "commit-msg", env), file.name]}
        if not os.access(tries["the commit-msg hook"][0], os.X_OK):
            tries = {}
        if programs.run(["git", "config", "--bool", "commit.gpgSign"], env=env, cwd=top).stdout.strip() == "true":
            tries["the signing"] = ["git", "commit-tree", "-S", "-F", file.name, "HEAD^{tree}"]
        for what, argv in tries.items():
            try:
                programs.output(argv, seconds=FORESIGHT, env=env, cwd=top)
            except programs.Failed as error:
                return f"{what} fails ({secrets.excerpt(error)})"
    return None


def plain(top: str, tree: str, parents: list[str], message: str, env: Mapping[str, str]) -> str:
    """One that no hook sees, and that no branch is moved to."""
    options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    return git.run(top, "commit-tree", "--no-gpg-sign", *options, f"{tree}^{{tree}}", stdin=message, env=env).strip()


def stage(top: str, base: str, changed: Collection[str], removed: Collection[str], env: Mapping[str, str]) -> str:
    """Make the index `base` with these files as they are on disk. Returns its tree."""
    git.run(top, "read-tree", "--reset", base)
    for names, option in (removed, "--force-remove"), (changed, "--add"):
        listed = "".join(f"{name}\0" for name in names)
        git.run(top, "update-index", option, "--replace", "-z", "--stdin", stdin=listed, env=env, seconds=git.LONG)
    return git.run(top, "write-tree").strip()


def tree_of(top: str, commit: str) -> str:
    return git.run(top, "rev-parse", f"{commit}^{{tree}}").strip()


def measure(top: str, old: str, new: str) -> tuple[list[str], Size]:
    """The files that differ, and by how many lines."""
    rows = [row.split("\t", 2) for row in git.run(top, "diff-tree", "-r", "-z", "--numstat", old, new).split("\0")[:-1]]
    added, removed = (sum(int(row[column]) for row in rows if row[column] != "-") for column in (0, 1))
    return [row[2] for row in rows], {"files": len(rows), "added": added, "removed": removed}
