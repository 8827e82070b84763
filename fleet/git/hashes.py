"""Name a file by its content, as git does, and keep that content unless it is large or secret."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Collection
from contextlib import suppress

from fleet.git import commands as git
from fleet.git.objects import Objects
from fleet.system import files, paths

MOST_KEPT = 32 << 20  # bytes of new content in one snapshot, the smallest files first
SETTLED = 2  # seconds after which any further edit is sure to change a file's times


def signature(path: str, about: os.stat_result) -> str:
    return f"{about.st_ino} {about.st_size} {about.st_mtime_ns} {about.st_ctime_ns} {path}"


class Hashes:
    """A file is read again only when it has changed."""

    def __init__(self, objects: Objects) -> None:
        self.objects, self.file = objects, f"{objects.folder}/info/hashes.json"
        self.known: dict[str, str] = {}
        self.used: dict[str, str] = {}
        with suppress(FileNotFoundError, ValueError):
            self.known = json.loads(files.read(self.file))

    def save(self) -> None:
        if self.used != self.known:
            paths.replace(self.file, json.dumps(self.used).encode(), durable=False)
        self.known, self.used = self.used, {}

    def of_large(self, path: str, size: int) -> str:
        """git would load it whole."""
        start = hashlib.new(self.objects.git("rev-parse", "--show-object-format").strip(), b"blob %d\0" % size)
        with open(path, "rb") as file:
            return hashlib.file_digest(file, lambda: start).hexdigest()

    def of_small(self, top: str, names: list[str], *options: str) -> dict[str, str]:
        if not names:
            return {}
        listed = "".join(git.quoted(name) + "\n" for name in names)
        hashed = self.objects.git("hash-object", *options, "--stdin-paths", stdin=listed, cwd=top)
        return dict(zip(names, hashed.split(), strict=True))

    def read(self, top: str, abouts: dict[str, os.stat_result]) -> dict[str, str]:
        found, kept, named, room = {}, [], [], MOST_KEPT
        for name in sorted(abouts, key=lambda name: abouts[name].st_size):
            path, size = f"{top}/{name}", abouts[name].st_size
            room -= size
            if stat.S_ISLNK(abouts[name].st_mode):
                found[name] = self.objects.git("hash-object", "-w", "--stdin", stdin=os.readlink(path)).strip()
            elif size > files.LARGE:
                found[name] = self.of_large(path, size)
            elif room < 0 or files.is_secret(name, files.read(path)):
                named.append(name)
            else:
                kept.append(name)
        return found | self.of_small(top, kept, "-w") | self.of_small(top, named)

    def of(self, top: str, names: Collection[str]) -> dict[str, str]:
        """Files and links, by their paths in one repository."""
        abouts = {name: os.lstat(f"{top}/{name}") for name in names}
        keys = {name: signature(f"{top}/{name}", about) for name, about in abouts.items()}
        settled = [name for name in names if abouts[name].st_ctime < time.time() - SETTLED]
        found = {name: self.known[key] for name, key in keys.items() if key in self.known}
        found |= self.read(top, {name: about for name, about in abouts.items() if name not in found})
        self.used |= {keys[name]: found[name] for name in settled}
        return found
