"""A copy of a checkout in which the checks work, and in which files can be changed without touching the agent's.

The copy has the checkout's whole path under a scratch folder, with links for all that stands beside that path.
So `../library`, and a node_modules further up, are found as from the checkout.
"""

import glob
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from fleet.git import checkouts
from fleet.git import commands as git
from fleet.goals import imports
from fleet.goals.checks import Site
from fleet.system import files, lifeline, paths
from fleet.system.errors import FleetError

LINKED_FROM = 64 << 20  # bytes
MOST_BYTES, MOST_FILES = 20 << 30, 1_000_000
LEFT_OUT = files.CACHES - {".hypothesis"}
NAMING_PATHS = ["bin/*", *(f"lib/python*/site-packages/{name}" for name in ("*.pth", "*.egg-link", "_*editable*.py"))]


class NoCopy(FleetError):
    """The checkout cannot be copied."""


class Copy:
    def __init__(self, original: Site, scratch: str) -> None:
        self.original, self.scratch, self.top = original, scratch, scratch + original.top
        self.room = min(MOST_BYTES, shutil.disk_usage(scratch).free // 2)
        self.count = 0
        self.folders = [original.top]
        # A check that runs `pip install -e .` would otherwise point the person's environment at the copy.
        environment = os.path.realpath(original.env.get("VIRTUAL_ENV") or os.sep)
        apart = not paths.within(environment, original.top) and not paths.within(original.top, environment)
        if apart and files.is_virtual_environment(environment):
            self.folders.append(environment)
        self.here = {folder: scratch + folder for folder in self.folders}
        self.moves = {folder: self.moved(target) for folder, target in original.moves.items()} | self.here
        self.moves |= {
            self.moved(folder): target for folder, target in self.moves.items() if "/site-packages/" in folder
        }
        self.moves |= {scratch: scratch}

    def moved(self, path: str) -> str:
        return self.scratch + path if any(paths.within(path, folder) for folder in self.folders) else path

    def copy_file(self, entry: os.DirEntry[str]) -> None:
        target, size = self.scratch + entry.path, entry.stat(follow_symlinks=False).st_size
        if entry.is_symlink():
            os.symlink(self.moved(os.readlink(entry.path)), target)
        elif size >= LINKED_FROM or not entry.is_file():
            os.symlink(entry.path, target)
        else:
            self.room -= size
            self.count += 1
            if self.room < 0 or self.count > MOST_FILES:
                raise NoCopy(f"{self.original.top} is too large to copy into {os.path.dirname(self.scratch)}")
            shutil.copy2(entry.path, target)

    def copy_folder(self, folder: str, without: Collection[str]) -> None:
        os.makedirs(self.scratch + folder, exist_ok=True)
        for entry in list(os.scandir(folder)):
            if entry.name in LEFT_OUT or entry.path in without:
                continue
            with suppress(FileNotFoundError, PermissionError):  # what the checks could not have read either
                if entry.name == ".git":
                    self.copy_repository(folder)
                elif entry.is_dir(follow_symlinks=False):
                    self.copy_folder(entry.path, without)
                else:
                    self.copy_file(entry)
        if files.is_virtual_environment(folder):
            self.repoint(self.scratch + folder)

    def copy_repository(self, folder: str) -> None:
        if os.path.isfile(checkouts.git_folder(folder) + "/HEAD"):
            git.clone_beside(folder, self.scratch + folder)

    def repoint(self, environment: str) -> None:
        """Its scripts name its Python, and its editable installs a checkout."""
        for pattern in NAMING_PATHS:
            for path in glob.glob(f"{glob.escape(environment)}/{pattern}"):
                if os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path) < files.LARGE:
                    text, about = files.read(path), os.stat(path)
                    if "\0" not in text and (new := imports.rewritten(text, self.moves)) != text:
                        paths.replace(path, os.fsencode(new), about.st_mode, durable=False)
                        os.utime(path, ns=(about.st_atime_ns, about.st_mtime_ns))

    def link_beside(self, folder: str) -> None:
        while folder != (parent := os.path.dirname(folder)):
            with suppress(PermissionError):
                for name in set(os.listdir(parent)) - {".git", *os.listdir(self.scratch + parent)}:
                    os.symlink(os.path.join(parent, name), os.path.join(self.scratch + parent, name))
            folder = parent

    def fill(self) -> None:
        for folder in self.folders:
            self.copy_folder(folder, {*checkouts.others(self.original.top), paths.state_dir(), self.scratch})
        for folder in self.folders:
            self.link_beside(folder)

    def site(self) -> Site:
        env = {name: imports.rewritten(value, self.here) for name, value in self.original.env.items()}
        commands = {check: imports.rewritten(text, self.here) for check, text in self.original.commands.items()}
        return Site(self.top, self.scratch + self.original.cwd, env, commands, self.moves)

    def path_of(self, name: str) -> str | None:
        """None for a name that leads out of the copy, by a link too, or into a repository's own folder."""
        parts = name.split("/")
        if "\0" in name or parts[-1] in ("", ".") or not parts[0] or {"..", ".git"} & {part.lower() for part in parts}:
            return None
        folder = os.path.realpath(os.path.join(self.top, *parts[:-1]))
        return f"{folder}/{parts[-1]}" if paths.within(folder, self.top) else None

    def remove(self, name: str) -> str:
        """Returns the path, which is free now."""
        if not (path := self.path_of(name.rstrip("/"))):
            raise NoCopy(f"{name} leads out of the copy")
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        return path

    def write(self, name: str, content: bytes, mode: int = 0o644) -> str:
        path = self.remove(name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        paths.replace(path, content, mode, durable=False)
        return path


@contextmanager
def of(original: Site) -> Iterator[Copy]:
    if paths.within(os.path.realpath(os.path.expanduser("~")), original.top):
        raise NoCopy(f"{original.top} holds your whole home folder, which is not copied")
    with (
        tempfile.TemporaryDirectory(prefix="fleet-", ignore_cleanup_errors=True) as scratch,
        lifeline.on_death(["/bin/sh", "-c", 'sleep 2; rm -rf "$1"', "sh", scratch]),
    ):
        copy = Copy(original, os.path.realpath(scratch))
        copy.fill()
        yield copy
