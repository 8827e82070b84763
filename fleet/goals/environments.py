"""The Python environments that a goal's checks may use, and the projects that are installed in them."""

import glob
import os
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from fleet.git import checkouts
from fleet.system import files, programs

# These find a project's environment by the project's path, and so not from a copy. Each heeds VIRTUAL_ENV.
MANAGERS = {"poetry.lock": ["poetry", "env", "info", "--path"], "Pipfile.lock": ["pipenv", "--venv"]}


class Install(NamedTuple):
    """A project that was installed from a folder."""

    environment: str
    source: str
    editable: bool
    packages: list[str]  # the installed folders and files


def named(top: str, env: Mapping[str, str]) -> set[str]:
    """Those that are the project's by a variable, or by their place."""
    folders = [env.get("VIRTUAL_ENV"), env.get("UV_PROJECT_ENVIRONMENT"), ".venv", "venv"]
    return {os.path.realpath(os.path.join(top, folder)) for folder in folders if folder}


def on_path(env: Mapping[str, str]) -> set[str]:
    parents = (os.path.dirname(folder) for folder in env.get("PATH", "").split(os.pathsep))
    return set(map(os.path.realpath, filter(files.is_virtual_environment, parents)))


def managed(top: str, folders: list[str], env: Mapping[str, str]) -> dict[str, str]:
    """VIRTUAL_ENV, if the folders hold one such project. A worktree that has none gets its main checkout's."""
    projects = {(folder, lock) for folder in folders for lock in MANAGERS if os.path.exists(f"{folder}/{lock}")}
    for folder, lock in projects if len(projects) == 1 else []:
        for cwd in dict.fromkeys([folder, checkouts.main(top) + folder.removeprefix(top)]):
            with suppress(programs.Failed):
                return {"VIRTUAL_ENV": programs.output(MANAGERS[lock], seconds=30, env=env, cwd=cwd).strip()}
    return {}


def installs_in(environment: str) -> Iterator[Install]:
    for path in glob.glob(f"{glob.escape(environment)}/lib/python*/site-packages/*.dist-info/direct_url.json"):
        about, text = os.path.dirname(path), files.read(path)
        if (source := re.search(r'"file://([^"]*)"', text)) and os.path.exists(f"{about}/RECORD"):
            names = {row.partition(",")[0].partition("/")[0] for row in files.read(f"{about}/RECORD").splitlines()}
            packages = [f"{os.path.dirname(about)}/{name}" for name in names if name and name[0] not in "._"]
            editable = re.search(r'"editable": *true', text) is not None
            yield Install(environment, os.path.realpath(urllib.parse.unquote(source[1])), editable, packages)


def installs(top: str, env: Mapping[str, str]) -> list[Install]:
    conda = {os.path.realpath(env["CONDA_PREFIX"])} if env.get("CONDA_PREFIX") else set()
    return [install for folder in named(top, env) | on_path(env) | conda for install in installs_in(folder)]
