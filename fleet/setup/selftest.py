"""The self-test: which terminals this machine has, how each fares, and a result that is safe to publish."""

import os
import platform
import plistlib
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from typing import TypedDict

import psutil

from fleet import terminals
from fleet.agents.claude import NAME, health
from fleet.setup import scratch_pane, stages
from fleet.system import programs, secrets, text
from fleet.system.errors import MALFORMED, FleetError
from fleet.terminals import cmux, kitty, wezterm
from fleet.terminals.base import Terminal

APPLICATIONS = {
    "cmux": "cmux.app",
    "orca": "Orca.app",
    "wezterm": "WezTerm.app",
    "iterm2": "iTerm.app",
    "ghostty": "Ghostty.app",
    "terminal": "Terminal.app",
    "warp": "Warp.app",
}
PATH = r"""(?<![\w:/]/)(?<![\w/])(?!/dev/|/tmp/kitty`|//)~?/[^\s'"`,;:)]+"""


class Result(TypedDict):
    """One line of the self-test's."""

    terminal: str | None  # None for what is said of the machine
    check: str
    ok: bool | None  # None where nothing was tested
    detail: str


def publishable(message: str) -> str:
    """Without secrets, and without paths, which have the names of people and projects in them."""
    for folder in os.getcwd(), os.path.expanduser("~"), tempfile.gettempdir(), sys.prefix:
        message = message.replace(folder, "/folder") if " " in folder else message
    return re.sub(PATH, "PATH", secrets.mask(text.line(message)))


def system() -> str:
    if sys.platform == "darwin":
        return f"macOS {platform.mac_ver()[0]} {platform.machine()}"
    name = platform.system()
    with suppress(OSError):
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{name} {platform.machine()}"


def agent_release() -> str:
    try:
        return health.version(os.environ) or "unknown"
    except FleetError:
        return "not found"


def machine() -> Iterator[Result]:
    here = terminals.here()
    facts = {
        "fleet": metadata.version("fleet-toolkit"),
        "system": system(),
        "Python": f"{platform.python_version()}, with psutil {metadata.version('psutil')}",
        NAME: agent_release(),
        "run in": here.NAME if here else "no terminal that fleet knows",
    }
    for name, detail in facts.items():
        yield {"terminal": None, "check": name, "ok": None, "detail": detail}


def running_application(terminal: Terminal) -> str | None:
    """Its folder, on macOS. The list of processes tells without a question of consent, and starts nothing."""
    if name := APPLICATIONS.get(terminal.NAME):
        for process in psutil.process_iter(["exe"]):
            parent, found, _ = (process.info["exe"] or "").partition(f"/{name}/Contents/MacOS/")
            if found:
                return f"{parent}/{name}"
    return None


def is_at_hand(terminal: Terminal) -> bool:
    return terminal is terminals.here() or stages.can_start(terminal) or bool(running_application(terminal))


def version_command(terminal: Terminal) -> list[str] | None:
    commands = {
        "tmux": ["tmux", "-V"],
        "zellij": ["zellij", "--version"],
        "kitty": [kitty.program(), "--version"],
        "wezterm": [wezterm.program(), "--version"],
        "cmux": [cmux.program(), "--version"],
    }
    return commands.get(terminal.NAME)


def release(terminal: Terminal) -> str:
    with suppress(FleetError, OSError, *MALFORMED):
        if command := version_command(terminal):
            return str(re.findall(r"\d[\w.-]*", programs.output(command))[0])
        if folder := running_application(terminal):
            with open(f"{folder}/Contents/Info.plist", "rb") as file:
                return str(plistlib.load(file)["CFBundleShortVersionString"])
    return os.environ.get("TERM_PROGRAM_VERSION", "unknown") if terminal is terminals.here() else "unknown"


def test(terminal: Terminal) -> Iterator[Result]:
    def result(check: str, ok: bool | None, detail: str) -> Result:
        return {"terminal": terminal.NAME, "check": check, "ok": ok, "detail": publishable(detail)}

    yield result("version", None, release(terminal))
    try:
        command = version_command(terminal)
        if command and not shutil.which(command[0]):
            raise FleetError(f"{command[0]} is not on PATH")
        with stages.stage(terminal) as watcher:
            checks = list(scratch_pane.prove(terminal, watcher, thorough=True))
    except (FleetError, OSError) as error:
        checks = [scratch_pane.Check("open", False, str(error))]
    for check in checks:
        yield result(*check)


def results(named: list[Terminal]) -> Iterator[Result]:
    """Of the named terminals, or else of all that are at hand."""
    chosen = named or [terminal for terminal in terminals.INSIDE_OUT if is_at_hand(terminal)]
    yield from machine()
    for terminal in chosen:
        yield from test(terminal)
    if not chosen:
        detail = "none that fleet can steer is at hand; install tmux"
        yield {"terminal": None, "check": "terminals", "ok": False, "detail": detail}
    if not named and (others := [terminal.NAME for terminal in terminals.INSIDE_OUT if terminal not in chosen]):
        detail = f"{', '.join(others)} (not installed, or not running)"
        yield {"terminal": None, "check": "not tested", "ok": None, "detail": detail}
