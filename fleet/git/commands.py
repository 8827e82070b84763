"""git, run in a way that starts none of a repository's own programs."""

import glob
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from subprocess import CompletedProcess

from fleet.git import checkouts
from fleet.system import programs

SAFE = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "core.quotePath=false", "log.showSignature=false"]
SAFE += ["core.trustctime=true", "core.checkStat=default"]  # or a file's old time could hide an edit
SAFE += ["core.bigFileThreshold=4m", "core.safecrlf=false"]  # which keeps a large file out of memory
OF_A_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_DIFF_OPTS")
LONG = 1800  # seconds, for what writes a checkout's files


def command_line(arguments: Sequence[str]) -> list[str]:
    return ["git", *(word for setting in SAFE for word in ("-c", setting)), *arguments]


def environment(more: Mapping[str, str] | None) -> dict[str, str]:
    clean = {name: value for name, value in os.environ.items() if name not in OF_A_CALLER}
    return {**clean, "GIT_OPTIONAL_LOCKS": "0", **(more or {})}


def run(cwd: str, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None, seconds: float = 120) -> str:
    return programs.output(command_line(arguments), stdin, seconds=seconds, env=environment(env), cwd=cwd)


def attempt(cwd: str, *arguments: str, env: Mapping[str, str] | None = None) -> CompletedProcess[str]:
    """For where its exit status is an answer."""
    return programs.run(command_line(arguments), seconds=120, env=environment(env), cwd=cwd)


def objects_of(top: str) -> str:
    """As an alternate."""
    return quoted(checkouts.repository(top) + "/objects")


def quoted(path: str) -> str:
    """For where git reads one path a line."""
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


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


def ignored(cwd: str, names: list[str]) -> set[str]:
    with suppress(programs.Failed):  # which is also its answer when none is
        answer = run(cwd, "check-ignore", "-z", "--stdin", stdin="".join(f"{name}\0" for name in names))
        return set(answer.split("\0")) & set(names)
    return set()


def clone_beside(top: str, copy: str) -> None:
    """Give a copy of a checkout a repository of its own, which borrows the history and has no remote."""
    run(copy, "-c", "clone.defaultRemoteName=origin", "clone", "--shared", "--mirror", "--template=", top, ".git")
    run(copy, "--git-dir=.git", "config", "core.bare", "false")
    run(copy, "config", "--remove-section", "remote.origin")
    for index in glob.glob(f"{glob.escape(checkouts.git_folder(top))}/*index*"):
        if not index.endswith(".lock") and os.path.isfile(index):
            shutil.copy2(index, f"{copy}/.git")


def commit_in_copy(copy: str, names: Collection[str]) -> None:
    """So that these files do not fail a check that wants a clean tree."""
    listed = "".join(f"{name}\0" for name in names)
    run(copy, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listed)
    nobody = ["-c", "user.name=fleet", "-c", "user.email=fleet@localhost", "-c", "commit.gpgSign=false"]
    run(copy, *nobody, "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "--allow-empty", "-m", "A trial")
