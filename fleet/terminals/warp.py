"""Warp, which has only URLs. Nothing can confirm its pane, so that is only ever focused."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence

from fleet.system import paths, programs
from fleet.terminals.base import Occupant, Pane, typed

NAME = "warp"
TYPES = False
OPENER = "xdg-open" if sys.platform != "darwin" and shutil.which("xdg-open") else "open"


class Tab(Pane):
    terminal, types = NAME, TYPES

    def __init__(self, url: str) -> None:
        self.url = url

    def focus(self, watch: bool) -> None:
        programs.output([OPENER, self.url])


def around(env: Mapping[str, str]) -> bool:
    return env.get("TERM_PROGRAM") == "WarpTerminal"


def find(occupant: Occupant) -> Pane | None:
    url = occupant.env.get("WARP_FOCUS_URL", "")
    return Tab(url) if re.match(r"warp\w*://session/", url) else None  # Warp Preview has a scheme of its own


def configurations() -> str:
    if sys.platform == "darwin":
        return os.path.expanduser("~/.warp/launch_configurations")
    return paths.xdg("XDG_DATA_HOME", "~/.local/share") + "/warp-terminal/launch_configurations"


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    """A command needs a launch configuration, which Warp finds by the name inside it and reads a moment later.

    So each launch has its own, and its command removes it. It is YAML, of which JSON is a part.
    """
    name = f"fleet-{os.urandom(4).hex()}"
    path = f"{paths.private(configurations())}/{name}.yaml"
    command = f"rm -f {shlex.quote(path)}; {typed(argv)}"
    tab = {"title": title, "layout": {"cwd": cwd, "commands": [{"exec": command}]}}
    configuration = {"name": name, "windows": [{"tabs": [tab]}]}
    paths.replace(path, os.fsencode(json.dumps(configuration, ensure_ascii=False)))  # YAML has no surrogate pairs
    try:
        programs.output([OPENER, f"warp://launch/{name}"])
    except programs.Failed:
        os.unlink(path)
        raise
