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


def label(account: str) -> str:
    """A short name: `work` for ~/.claude-work or ~/work/.claude, and `default` for ~/.claude."""
    parent, name = os.path.split(account)
    if name == ".claude":
        return "default" if paths.tilde(parent) == "~" else os.path.basename(parent)
    return name.removeprefix(".").removeprefix("claude").lstrip("-_.") or name


def calling_session() -> str | None:
    """The session whose shell runs this command."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID")
