"""The installed package: what its commands are called, and how it is removed."""

import os
import shlex
import shutil
import sys
from importlib import metadata

from fleet.system import programs

NAME = "fleet-toolkit"


def is_own(path: str, command: str) -> bool:
    """Whether a path leads to this package's command. Under pipx and uv there are two: a link, and its target."""
    return os.path.realpath(path) == os.path.realpath(programs.sibling(command))


def path_to_record(command: str, recorded: str | None) -> str:
    """The one on record while it holds. Otherwise a link if there is one, since that outlasts a change of installer."""
    if recorded and is_own(recorded, command):
        return recorded
    called, on_path = programs.sibling(command), shutil.which(command)
    if not os.path.islink(called) and on_path and is_own(on_path, command):
        return os.path.abspath(on_path)
    return called


def removal() -> str:
    """The command that removes the package. Each installer leaves its mark in the environment."""
    if os.path.exists(f"{sys.prefix}/pipx_metadata.json"):
        return f"pipx uninstall {NAME}"
    if os.path.exists(f"{sys.prefix}/uv-receipt.toml"):
        return f"uv tool uninstall {NAME}"
    python = shlex.quote(sys.executable)
    if (metadata.distribution(NAME).read_text("INSTALLER") or "").strip() == "uv":
        return f"uv pip uninstall --python {python} {NAME}"
    return f"{python} -m pip uninstall {NAME}"
