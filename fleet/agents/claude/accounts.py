"""An account is one of Claude Code's config directories."""

from __future__ import annotations

import os

from fleet import TYPE_CHECKING
from fleet.system import paths

if TYPE_CHECKING:
    from collections.abc import Mapping

VARIABLE, DEFAULT = "CLAUDE_CONFIG_DIR", "~/.claude"


def current(env: Mapping[str, str] = os.environ) -> str:
    """The one that Claude Code uses in an environment."""
    return os.path.abspath(os.path.expanduser(env.get(VARIABLE) or DEFAULT))


def as_variable(account: str) -> str | None:
    """Naming the default directory outright would make Claude Code look for its setup elsewhere."""
    if account == os.path.expanduser(DEFAULT) and os.environ.get(VARIABLE) != account:
        return None
    return account


def linked_to(known: list[str]) -> list[str]:
    """The other accounts, under the usual names, that share their transcripts with one of these."""
    home = os.path.expanduser("~")
    try:
        usual = [f"{home}/{name}" for name in os.listdir(home) if name.startswith(".claude") and ".json" not in name]
    except OSError:
        usual = []
    others = [one for one in {*usual, current()} if one not in known and os.path.isdir(one + "/sessions")]
    shared = {os.path.realpath(one + "/projects") for one in known} if others else set()
    return [one for one in others if os.path.realpath(one + "/projects") in shared]


def label(account: str) -> str:
    """A short name: `work` for ~/.claude-work or ~/work/.claude, and `default` for ~/.claude."""
    parent, name = os.path.split(account)
    if name == ".claude":
        return "default" if paths.tilde(parent) == "~" else os.path.basename(parent)
    return name.removeprefix(".").removeprefix("claude").lstrip("-_.") or name


def calling_session() -> str | None:
    """The session whose shell runs this command."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID")
