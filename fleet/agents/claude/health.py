"""What the doctor asks of Claude Code."""

import json
import time
from collections.abc import Mapping

from fleet.agents.claude import PROGRAM, accounts, messages, registry
from fleet.model.facts import Facts
from fleet.system import programs

TESTED_WITH = "2.1.358"
UPDATE, LOG_IN = "claude update", "claude auth login"


def is_logged_in(account: str, env: Mapping[str, str]) -> bool:
    env = {name: value for name, value in env.items() if name != accounts.VARIABLE}
    if folder := accounts.as_variable(account):
        env[accounts.VARIABLE] = folder
    said = programs.run([PROGRAM, "auth", "status"], env=env, seconds=30).stdout
    return said.startswith("{") and bool(json.loads(said).get("loggedIn"))


def version(env: Mapping[str, str]) -> str:
    return ".".join(map(str, messages.version(programs.output([PROGRAM, "--version"], env=env, seconds=30))))


def lists_its_sessions(release: str) -> bool:
    return messages.version(release) >= registry.RELIABLE_FROM


def looks_odd(facts: Facts) -> bool:
    """Whether a live session's files are not as fleet knows them."""
    holder = facts["holder"]
    if not holder:
        return False
    unread = 0 < holder["prompted"] < time.time() - 30 and not facts["transcript"]["active"]
    return unread or holder["process"].get("why") == registry.NO_STATUS
