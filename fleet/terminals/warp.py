"""Warp, which has only URLs. Nothing can confirm its pane, so that is only ever focused."""

import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from urllib.parse import quote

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
    return Tab(url) if url.startswith("warp://session/") else None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    """A command needs a launch configuration, which is YAML, of which JSON is a part."""
    data = paths.xdg("XDG_DATA_HOME", "~/.local/share") + "/warp-terminal"
    folder = (os.path.expanduser("~/.warp") if sys.platform == "darwin" else data) + "/launch_configurations"
    tab = {"title": title, "layout": {"cwd": cwd, "commands": [{"exec": typed(argv)}]}}
    path = paths.private(folder) + "/fleet.yaml"
    paths.replace(path, json.dumps({"name": "fleet", "windows": [{"tabs": [tab]}]}).encode())
    programs.output([OPENER, f"warp://launch/{quote(path, safe='')}"])
