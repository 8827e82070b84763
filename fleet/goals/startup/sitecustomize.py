"""Loaded by each Python that a check starts, from 3.7 on. It has imports come from the judged tree.

An editable install names one checkout, and would otherwise have the checks of every other run that one's code.
"""

from __future__ import annotations

import json
import os
import sys
from importlib import machinery, util

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from types import ModuleType

VARIABLE = "IMPORTS_MOVED_BY_FLEET"


def moved(path: str, moves: Mapping[str, str]) -> str:
    """By the innermost of the folders that hold it. Packages that are installed inside one stay."""
    real = os.path.realpath(path)
    holders = [folder for folder in moves if (real + "/").startswith(folder + "/")]
    folder = max(holders, key=len, default=None)
    if folder is None or moves[folder] == folder or "/site-packages" in real[len(folder) :]:
        return path
    return moves[folder] + real[len(folder) :]


class Redirect:
    """For what is found by other means than sys.path."""

    def __init__(self, moves: Mapping[str, str]) -> None:
        self.moves, self.finders = moves, [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        found = next(filter(None, (finder.find_spec(name, path, target) for finder in self.finders)), None)
        if not found or not found.has_location or not found.origin:
            return None
        here, installed = moved(found.origin, self.moves), "/site-packages/" in found.origin
        if here == found.origin or (installed and not here.endswith(".py")):
            return None
        if not os.path.exists(here):
            if installed:  # its build made it
                return None
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        spec = util.spec_from_file_location(name, here)
        if spec and installed and spec.submodule_search_locations:
            spec.submodule_search_locations += found.submodule_search_locations or []
        return spec


def run_the_next() -> None:
    """The sitecustomize that this one stands in front of."""
    others = [folder for folder in sys.path if os.path.abspath(folder) != os.path.dirname(__file__)]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


def start() -> None:
    order = json.loads(os.environ[VARIABLE])
    moves = {os.path.realpath(prefix): os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)}
    moves.update(order["moves"])
    sys.pycache_prefix = order["pycache_prefix"]
    sys.dont_write_bytecode = sys.dont_write_bytecode or order["dont_write_bytecode"]
    sys.path[:] = [moved(folder, moves) for folder in sys.path]
    sys.meta_path.insert(0, Redirect(moves))


if __name__ == "sitecustomize" and VARIABLE in os.environ:
    start()
    run_the_next()
