"""Have the checks run the judged tree's code, and not that of another checkout or of an installed copy."""

import glob
import json
import os
import re
from collections.abc import Iterator, Mapping

from fleet.git import checkouts
from fleet.goals import environments
from fleet.goals.environments import Install
from fleet.goals.relocation import Moves
from fleet.goals.startup import sitecustomize
from fleet.system import files, paths
from fleet.system.errors import FleetError

ISOLATED = r"python[\d.]*( +-\w+)* +-\w*[IE]|\benv +-i|PYTHONPATH=.*(DONTWRITE| -\w*B)"  # and leaves no witness


class WrongTree(FleetError):
    """The checks would not run the code that is judged."""


def is_ours(install: Install, moves: Moves) -> bool:
    return any(paths.within(install.source, folder) for folder in moves)


def is_astray(install: Install, moves: Moves) -> bool:
    """Whether it is of another checkout."""
    return sitecustomize.moved(install.source, moves) != install.source


def moves_to(top: str, env: Mapping[str, str]) -> dict[str, str]:
    """From the other checkouts, and from the copies that `pip install .` has made of any checkout."""
    moves = dict.fromkeys(checkouts.others(top), top) | {top: top}
    for install in environments.installs(top, env):
        project = sitecustomize.moved(install.source, moves)
        for package in install.packages if paths.within(project, top) and not install.editable else []:
            for folder in project, f"{project}/src":
                if os.path.exists(source := f"{folder}/{os.path.basename(package)}"):
                    moves[package] = source
    return moves


def node_links(top: str, cwd: str) -> Iterator[str]:
    """The linked packages that Node would find from here, as in a workspace."""
    seen: set[str] = set()
    folder = cwd
    while folder != os.path.dirname(folder):
        modules = f"{folder}/node_modules"
        names = {*glob.glob("[!@]*", root_dir=modules), *glob.glob("@*/*", root_dir=modules)} - seen
        yield from (f"{modules}/{name}" for name in sorted(names) if os.path.islink(f"{modules}/{name}"))
        seen |= names
        folder = os.path.dirname(folder)


def refuse_what_cannot_move(top: str, cwd: str, command: str, env: Mapping[str, str], moves: Moves) -> None:
    for link in node_links(top, cwd):
        if sitecustomize.moved(link, moves) != link and not files.is_generated(os.path.realpath(link)):
            raise WrongTree(f"{link} leads to another checkout; install the packages in {top}")
    for install in environments.installs(top, env) if re.search(ISOLATED, command) else []:
        is_copied = install.editable and files.is_virtual_environment(install.environment)
        if not is_copied and is_ours(install, moves) and (is_astray(install, moves) or not install.editable):
            raise WrongTree(f"the check isolates Python, which then imports what was installed from {install.source}")


def for_python(env: Mapping[str, str], moves: Moves, witness: str) -> dict[str, str]:
    """A Python that misses the redirection, as the check sets PYTHONPATH, leaves what it imported under `witness`."""
    order = {
        "moves": moves,
        "pycache_prefix": env.get("PYTHONPYCACHEPREFIX") or None,
        "dont_write_bytecode": bool(env.get("PYTHONDONTWRITEBYTECODE")),
    }
    folders = [os.path.dirname(sitecustomize.__file__), *filter(None, [env.get("PYTHONPATH")])]
    return {
        sitecustomize.VARIABLE: json.dumps(order),
        "PYTHONPATH": os.pathsep.join(folders),
        "PYTHONPYCACHEPREFIX": witness,
        "PYTHONDONTWRITEBYTECODE": "",
    }


def refuse_if_witnessed(witness: str, moves: Moves) -> None:
    own = os.path.dirname(sitecustomize.__file__)
    for folder, _, names in os.walk(witness):
        source = folder.removeprefix(witness)
        is_library = source == own or re.search(r"/lib/python[\d.]+t?(/(?!site-packages/)|$)", source)
        if names and not is_library and sitecustomize.moved(source, moves) != source:
            raise WrongTree(f"the check imported {source}, which is not the judged tree; have it keep $PYTHONPATH")
