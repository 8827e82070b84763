"""git, asked in a way that changes nothing and runs none of a repository's own programs."""

import os
from collections.abc import Mapping
from contextlib import suppress

from fleet.system import programs

SAFE = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "core.quotePath=false", "log.showSignature=false")


def run(cwd: str, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None, seconds: float = 120) -> str:
    clean = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")}
    argv = ["git", *(word for setting in SAFE for word in ("-c", setting)), *arguments]
    return programs.output(
        argv, stdin, seconds=seconds, env={**clean, "GIT_OPTIONAL_LOCKS": "0", **(env or {})}, cwd=cwd
    )


def lines(cwd: str, *arguments: str) -> list[str]:
    """For a hook, which has little time. Outside a repository there are none."""
    with suppress(programs.Failed):
        return run(cwd, *arguments, seconds=2).splitlines()
    return []


def head(cwd: str) -> str | None:
    return next(iter(lines(cwd, "rev-parse", "--verify", "-q", "HEAD")), None)


def since(cwd: str, commit: str | None) -> tuple[list[str], list[str]]:
    """The commits after one, and the files that differ from it or are untracked."""
    commits = lines(cwd, "log", "--format=%h %s", "-n", "100", f"{commit}..HEAD" if commit else "HEAD", "--")
    changed = lines(cwd, "diff", "--name-only", "--no-ext-diff", "--relative", commit, "--") if commit else []
    return commits, sorted({*changed, *lines(cwd, "ls-files", "--others", "--exclude-standard")})
