"""The environment variables that Claude Code sets for its children, and those that fleet sets for it."""

from __future__ import annotations

import os
import re

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    Changes = Mapping[str, str | None]  # to an environment: None removes

LOGIN = "CLAUDE_CODE_OAUTH_TOKEN"
PAYING = r"ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_\w+|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS)|CLIENT_\w+)"
PAYING += "|AWS_BEARER_TOKEN_BEDROCK"
# What a session, or the daemon behind one, sets for its children. A session that inherited them would not be saved.
NESTED = r"CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|PROJECT_DIR|JOB_DIR|(BG|PLUGIN)_.*)"
NESTED += r"|CLAUDE_CODE_(ENTRYPOINT|OWN_RESTART|(CHILD|SESSION|MESSAGING|STARTER|BRIDGE|PERSONS)_.*)"
WRAPPER = "FLEET_WRAPPER"  # tells the hook what a launch was before its wrapper changed it


def changed(changes: Changes, env: Mapping[str, str] = os.environ) -> dict[str, str]:
    """An environment with the changes, and without the traces of a session that it may be from."""
    inside = {"CLAUDE_ENV_FILE": None} if "CLAUDECODE" in env else {}  # which a person may also set themselves
    every = {**env, **inside, **changes}
    return {name: value for name, value in every.items() if value is not None and not re.fullmatch(NESTED, name)}


def unpaid(env: Mapping[str, str]) -> dict[str, str]:
    """For running the agent's code, which gets none of the variables that pay for a model."""
    return changed({name: None for name in env if re.fullmatch(PAYING, name)} | {WRAPPER: None}, env)
