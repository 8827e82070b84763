"""The environment variables that terminals set in their panes."""

import re
from collections.abc import Mapping

CLUES = (
    r"TMUX(_PANE)?|TERM_(PROGRAM|SESSION_ID)|ITERM_SESSION_ID|KITTY_(WINDOW_ID|LISTEN_ON|PID)|WARP_FOCUS_URL"
    r"|WEZTERM_(PANE|UNIX_SOCKET)|ZELLIJ\w*|CMUX_(\w+_ID|SOCKET_PATH)|ORCA_(PANE_KEY|\w+_ID|TERMINAL_HANDLE)"
)
OF_THE_PANE = (
    rf"{CLUES}|TERM(_PROGRAM_VERSION|INFO\w*|CAP)?|(KITTY|CMUX|ORCA|GHOSTTY)_\w+"
    "|COLORTERM|COLUMNS|LINES|SHLVL|OLDPWD|_"
)


def clues(env: Mapping[str, str]) -> dict[str, str]:
    """Those that tell which pane a process may be in."""
    return {name: value for name, value in env.items() if re.fullmatch(CLUES, name)}


def of_pane(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if re.fullmatch(OF_THE_PANE, name)}


def without_pane(env: Mapping[str, str]) -> dict[str, str]:
    """For a program that will have a pane of its own, or none."""
    return {name: value for name, value in env.items() if not re.fullmatch(OF_THE_PANE, name)}
