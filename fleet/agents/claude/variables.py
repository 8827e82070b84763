"""The environment variables that Claude Code reads, and those that it sets."""

from __future__ import annotations

import os
import re

from fleet import TYPE_CHECKING
from fleet.agents.claude import accounts
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from fleet.model.launch import Launch

    Changes = dict[str, str | None]  # to an environment: None removes

LOGIN = "CLAUDE_CODE_OAUTH_TOKEN"
CLOUDS = tuple(f"CLAUDE_CODE_USE_{cloud}" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS"))
METERED = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", *CLOUDS)  # paid by use, and so without windows
PAYERS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_PROFILE"),
    *(LOGIN, "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_VERTEX_PROJECT_ID", *CLOUDS),
)
# What a session sets for its children. A session that inherited them would not be saved.
NESTED = r"CLAUDECODE|CLAUDE_(PID|ENV_FILE|PROJECT_DIR|JOB_DIR|CODE_(ENTRYPOINT|(CHILD|SESSION|MESSAGING|STARTER)_.*))"
# What a resumed session takes from fleet's own environment, beside its launch.
CARRIED = r"HOME|LANG|LC_\w+|TZ|(XDG|FLEET|CLAUDE|ANTHROPIC|DISABLE)_\w+|(?i:(https?|no)_proxy)"
WRAPPER = "FLEET_WRAPPER"  # tells the hook what a launch was before its wrapper changed it


class NoLogin(FleetError):
    """This process lacks what pays for a session. Another may have it."""


def payers(env: Mapping[str, str]) -> list[str]:
    cloud = ("AWS_PROFILE", "AWS_ACCESS_KEY_ID") if env.get("CLAUDE_CODE_USE_BEDROCK") else ()
    return [name for name in (*PAYERS, *cloud) if env.get(name)]


def is_metered(launch: Launch) -> bool:
    return LOGIN not in launch["payers"] and any(name in METERED for name in launch["payers"])


def changed(changes: Changes) -> dict[str, str]:
    """This process's environment with the changes, and without the traces of a session that it may be in."""
    env = {**os.environ, **changes}
    return {name: value for name, value in env.items() if value is not None and not re.fullmatch(NESTED, name)}


def unpaid(changes: Changes) -> dict[str, str]:
    """For running the agent's code, which gets none of the variables that pay for a model."""
    return changed(dict.fromkeys(PAYERS) | changes)


def carried() -> Changes:
    return {name: value for name, value in os.environ.items() if re.fullmatch(CARRIED, name)}


def for_account(account: str, launch: Launch | None = None) -> Changes:
    """What puts a run on an account, paid for as the launch was."""
    if not launch:
        return {accounts.VARIABLE: accounts.as_variable(account)} | {name: os.environ.get(name) for name in PAYERS}
    if missing := [name for name in launch["payers"] if not os.environ.get(name)]:
        raise NoLogin(f"it was started with {', '.join(missing)} set, which decides who pays and is not set here")
    changes: Changes = dict.fromkeys(PAYERS)
    changes.update({name: os.environ[name] for name in launch["payers"]})
    changes[accounts.VARIABLE] = account if launch["config_dir"] else None
    changes["PATH"] = launch["path"] or os.defpath
    return changes
