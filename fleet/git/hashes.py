"""Name a file by its content, as git does, and keep that content unless it is large or secret."""

import hashlib
import os
from collections.abc import Collection

from fleet.git import commands as git
from fleet.git.memo import Memo, key_of
from fleet.git.objects import Objects
from fleet.system import files

MOST_KEPT = 32 << 20  # bytes of new content at a time, the smallest files first


def of_large(objects: Objects, path: str, size: int) -> str:
    """git would load it whole."""
    start = hashlib.new(objects.git("rev-parse", "--show-object-format").strip(), b"blob %d\0" % size)
    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest()


def of_small(objects: Objects, top: str, names: list[str], *options: str) -> dict[str, str]:
    if not names:
        return {}
    listed = "".join(git.quoted(name) + "\n" for name in names)
    hashed = objects.git("hash-object", *options, "--stdin-paths", stdin=listed, cwd=top)
    return dict(zip(names, hashed.split(), strict=True))


def read(objects: Objects, top: str, names: Collection[str]) -> dict[str, str]:
    found, kept, only_named, room = {}, [], [], MOST_KEPT
    for size, name in sorted((os.lstat(f"{top}/{name}").st_size, name) for name in names):
        path = f"{top}/{name}"
        room -= size
        if os.path.islink(path):
            found[name] = objects.git("hash-object", "-w", "--stdin", stdin=os.readlink(path)).strip()
        elif size > files.LARGE:
            found[name] = of_large(objects, path, size)
        elif room < 0 or files.is_secret(name, files.read(path)):
            only_named.append(name)
        else:
            kept.append(name)
    return found | of_small(objects, top, kept, "-w") | of_small(objects, top, only_named)


def of(objects: Objects, memo: Memo, top: str, names: Collection[str]) -> dict[str, str]:
    """Of files and links, by their paths in one repository."""
    keys = {name: key_of(f"{top}/{name}") for name in names}
    found = {name: known for name, key in keys.items() if (known := memo.get(key))}
    found |= read(objects, top, keys.keys() - found.keys())
    for name, key in keys.items():
        memo.keep(key, found[name])
    return found
