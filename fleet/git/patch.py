"""A change as text for a reader. Secret, large and binary files are only named."""

from typing import NamedTuple

from fleet.git.objects import Change, Comparison, Entry, Objects
from fleet.git.status import SUBMODULE
from fleet.system import files

MOST_READ = 8 << 20  # bytes, the smallest files first


class Patch(NamedTuple):
    diff: str
    withheld: list[str]  # a line for each file that is not in the diff
    contents: dict[Entry, str]  # of the files that were small enough to read


def sides(change: Change) -> list[Entry]:
    return [entry for entry in (change.old, change.new) if entry and entry.mode != SUBMODULE]


def read_small(objects: Objects, changes: list[Change]) -> dict[Entry, str]:
    sizes = objects.sizes({entry for change in changes for entry in sides(change)})
    wanted, room = [], MOST_READ
    for entry in sorted(sizes, key=lambda entry: sizes[entry]):
        room -= sizes[entry]
        if room >= 0 and sizes[entry] <= files.LARGE:
            wanted.append(entry)
    return objects.read(wanted)


def why_withheld(change: Change, contents: dict[Entry, str]) -> str | None:
    texts = [contents.get(entry) for entry in sides(change)]
    if any(files.is_secret(change.path, text or "") for text in texts):
        return "may hold a secret"
    if None in texts:
        return "is large, or may hold a secret"
    if not files.is_code(change.path) and any("\0" in (text or "") for text in texts):
        return "is binary"
    return None


def deed(change: Change) -> str:
    if not change.old:
        return "added"
    return "changed" if change.new else "deleted"


def of(objects: Objects, comparison: Comparison) -> Patch:
    old, new, changes = comparison
    contents = read_small(objects, changes)
    withheld = {change: why for change in changes if (why := why_withheld(change, contents))}
    if withheld:
        old = objects.patched(old, {change.path: None for change in withheld if change.old})
        new = objects.patched(new, {change.path: None for change in withheld if change.new})
    lines = [f"{change.path} was {deed(change)}, and {why}" for change, why in withheld.items()]
    return Patch(objects.diff(old, new) if changes else "", lines, contents)
