"""The environment variables that terminals set in their panes."""

import os
import re
from collections.abc import Iterable, Mapping

CLUES = (
    r"TMUX(_PANE)?|TERM_(PROGRAM|SESSION_ID)|ITERM_SESSION_ID|KITTY_(WINDOW_ID|LISTEN_ON|PID)|WARP_FOCUS_URL"
    r"|WEZTERM_(PANE|UNIX_SOCKET)|ZELLIJ\w*|CMUX_(\w+_ID|SOCKET_PATH)|ORCA_(PANE_KEY|\w+_ID|TERMINAL_HANDLE)"
)
OF_THE_PANE = (
    rf"{CLUES}|TERM(_PROGRAM_VERSION|INFO\w*|CAP)?|(KITTY|CMUX|ORCA|GHOSTTY)_\w+"
    "|COLORTERM|COLUMNS|LINES|SHLVL|OLDPWD|_"
)
SHIMS = "/cmux-cli-shims"  # in the path of a folder of stand-ins for programs, which goes with its pane
LINK_OF_A_SHELL = "/fnm_multishells/"  # in the path of a link to a Node.js, which goes with the login


def clues(env: Mapping[str, str]) -> dict[str, str]:
    """Those that tell which pane a process may be in."""
    return {name: value for name, value in env.items() if re.fullmatch(CLUES, name)}


def of_pane(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if re.fullmatch(OF_THE_PANE, name)}


def without_pane(env: Mapping[str, str]) -> dict[str, str]:
    """For a program that will have a pane of its own, or none."""
    kept = {name: value for name, value in env.items() if not re.fullmatch(OF_THE_PANE, name)}
    if "CMUX_ORIGINAL_NODE_OPTIONS_PRESENT" in env:  # cmux has added a temporary file, without which no node starts
        kept.pop("NODE_OPTIONS", None)
        if "CMUX_ORIGINAL_NODE_OPTIONS" in env:
            kept["NODE_OPTIONS"] = env["CMUX_ORIGINAL_NODE_OPTIONS"]
    return kept


def lasting_folders(folders: Iterable[str]) -> list[str]:
    """Those of a PATH, as they will serve when this pane and its shell are gone."""
    return [os.path.realpath(one) if LINK_OF_A_SHELL in one else one for one in folders if SHIMS not in one]
