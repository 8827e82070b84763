"""The working tree as a git tree, untracked files included, without touching the repository.

The index is a temporary one, and new objects go to a folder of fleet's own.
"""

import os
import tempfile
from collections.abc import Collection
from contextlib import suppress

from fleet.git import commands as git
from fleet.system import paths, programs

CACHES = {".git", ".fleet", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"}


class Tree:
    def __init__(self, top: str, objects: str, own_objects: str) -> None:
        self.top = top
        shared = '"' + objects.replace("\\", "\\\\").replace('"', '\\"') + '"'
        self.env = {
            "GIT_OBJECT_DIRECTORY": paths.private(own_objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": shared,
        }

    def git(self, *arguments: str, stdin: str = "", index: str | None = None) -> str:
        return git.run(self.top, *arguments, stdin=stdin, env=self.env | ({"GIT_INDEX_FILE": index} if index else {}))

    def names(self, *arguments: str) -> list[str]:
        return [name for name in self.git(*arguments, "-z").split("\0") if name]

    def tracked(self) -> set[str]:
        return set(self.names("ls-files", "--cached"))

    def snapshot(self, without: Collection[str] = ()) -> str:
        """A fresh index, so that no assume-unchanged bit can hide an edit."""
        others = self.names("ls-files", "--others", "--exclude-standard")
        new = {name for name in others if not name.endswith("/") and CACHES.isdisjoint(name.split("/"))}
        names = sorted(self.tracked() | (new - set(without)))
        with tempfile.TemporaryDirectory() as scratch:
            add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
            self.git(*add, stdin="".join(f"{name}\0" for name in names), index=f"{scratch}/index")
            return self.git("write-tree", index=f"{scratch}/index").strip()

    def changed(self, old: str, new: str) -> list[str]:
        return self.names("diff-tree", "-r", "--name-only", "--no-renames", old, new)

    def diff(self, old: str, new: str) -> str:
        # --text, or a .gitattributes could pass a changed test off as a binary file.
        options = ["-p", "-M", "--text", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"]
        return self.git("-c", "core.bigFileThreshold=4m", "diff-tree", "-r", *options, old, new)


def of(cwd: str, own_objects: str) -> Tree | None:
    """None outside git."""
    with suppress(programs.Failed):
        top, objects = git.run(cwd, "rev-parse", "--show-toplevel", "--git-path", "objects").splitlines()
        return Tree(top, os.path.join(cwd, objects), own_objects)
    return None
