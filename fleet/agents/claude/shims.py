"""Keep out of a launch what a terminal has put around Claude Code for one pane, as a resume would find it gone.

cmux starts it through a shim in a temporary folder at the head of PATH, and with a temporary settings file.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from fleet.agents.claude import PROGRAM, flags
from fleet.system import panes, paths

SHELLS = ("sh", "bash", "zsh", "dash")
SETTINGS = "cmux-claude-settings."  # how the name of that file begins
# Folders of one release, which the next update deletes.
OF_A_RELEASE = ("/Caskroom/", "/Cellar/")


def will_go(path: str, env: Mapping[str, str]) -> bool:
    """Whether a program lies where a closed pane, a restart or an update removes it."""
    if any(part in path for part in (panes.SHIMS, panes.LINK_OF_A_SHELL, *OF_A_RELEASE)):
        return True
    temporary = [env[name] for name in ("TMPDIR", "XDG_RUNTIME_DIR") if env.get(name)]
    return any(paths.within(path, folder) for folder in temporary)


def is_shim(command: Sequence[str]) -> bool:
    """Of a wrapper that has stayed around. Any other may restrict the session, so a resume needs it."""
    return len(command) == 2 and os.path.basename(command[0]) in SHELLS and panes.SHIMS in command[1]


def stays_on_path(env: Mapping[str, str]) -> bool:
    """Whether its plain name will still find it."""
    folders = [folder for folder in panes.lasting_folders(os.get_exec_path(env)) if not will_go(folder + "/", env)]
    return bool(shutil.which(PROGRAM, path=os.pathsep.join(folders)))


def with_lasting_path(env: dict[str, str]) -> dict[str, str]:
    """A shim stays on PATH only if nothing else there has the name."""
    if "PATH" not in env:
        return env
    lasting = os.pathsep.join(panes.lasting_folders(os.get_exec_path(env)))
    return {**env, "PATH": lasting} if shutil.which(PROGRAM, path=lasting) else env


def real_program(command: list[str], process: psutil.Process, env: Mapping[str, str]) -> list[str]:
    """For the words that a live Claude Code's command line begins with, those that will start it again."""
    found = shutil.which(command[-1], path=env.get("PATH", os.defpath)) or command[-1]
    if not will_go(found, env):
        return command
    if stays_on_path(env):
        return [PROGRAM]
    is_script = len(command) > 1
    return [command[0], os.path.realpath(found)] if is_script else [process.exe()]


def with_settings_read(arguments: Sequence[str]) -> list[str]:
    """The text of cmux's settings file in place of its name. It has the person's own --settings in it too."""
    found = list(arguments)
    for place, word in enumerate(arguments[1:], start=1):
        if arguments[place - 1] == "--settings" and os.path.basename(word).startswith(SETTINGS):
            with suppress(OSError, ValueError), open(word, encoding="utf-8") as file:
                text = file.read().strip()
                if text and not flags.may_hold_secret("--settings", [text]):
                    found[place] = text
    return found
