"""Take some of the agent's changes back, in a copy."""

import os
from typing import NamedTuple

from fleet.git.objects import Change, Objects
from fleet.git.status import SUBMODULE
from fleet.goals.copies import Copy


class Undo(NamedTuple):
    """Paths are those of the tree."""

    changes: list[Change]  # which are taken back whole
    texts: dict[str, str]  # what files become, of which a part is taken back
    strays: list[str]  # files to remove that the tree does not hold

    def paths(self) -> list[str]:
        return sorted({*(change.path for change in self.changes), *self.texts, *self.strays})

    def new_paths(self) -> list[str]:
        return [*(change.path for change in self.changes if not change.old), *self.strays]

    def only(self, paths: set[str]) -> "Undo":
        changes = [change for change in self.changes if change.path in paths]
        texts = {path: text for path, text in self.texts.items() if path in paths}
        return Undo(changes, texts, [path for path in self.strays if path in paths])

    def lost(self, objects: Objects | None) -> list[str]:
        """The files whose old content is not kept, as it was large or secret."""
        olds = {change.path: change.old for change in self.changes if change.old and change.old.mode != SUBMODULE}
        kept = objects.sizes(set(olds.values())) if objects else {}
        return [path for path, old in olds.items() if old not in kept]

    def apply(self, copy: Copy, objects: Objects | None) -> None:
        """A file that is lost stays as it is."""
        lost = set(self.lost(objects))
        for path in self.new_paths():
            copy.remove(path)
        olds = {change.path: change.old for change in self.changes if change.old and change.path not in lost}
        if olds and objects:
            objects.check_out(olds, copy.top)
        for path in olds:
            copy.altered.add(path)
            copy.repoint(f"{copy.top}/{path}")
        for path, text in self.texts.items():
            copy.repoint(copy.write(path, os.fsencode(text)))
