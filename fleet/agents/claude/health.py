"""What the doctor asks of Claude Code."""

import json
import time
from collections.abc import Mapping

from fleet.agents.claude import PROGRAM, accounts, messages, registry, variables
from fleet.model.facts import Facts
from fleet.model.session import Process
from fleet.system import programs
from fleet.system.errors import MALFORMED, FleetError

LOG_IN = "claude auth login"


def on(account: str, env: Mapping[str, str]) -> dict[str, str]:
    return variables.changed({accounts.VARIABLE: accounts.as_variable(account)}, env)


def is_logged_in(account: str, env: Mapping[str, str]) -> bool:
    said = programs.run([PROGRAM, "auth", "status"], env=on(account, env), seconds=30).stdout
    return said.startswith("{") and bool(json.loads(said).get("loggedIn"))


def version(env: Mapping[str, str]) -> str:
    return ".".join(map(str, messages.version(programs.output([PROGRAM, "--version"], env=env, seconds=30))))


def listed(account: str, env: Mapping[str, str]) -> dict[str, str]:
    """The status of each live session, as Claude Code's own command has it."""
    said = programs.output([PROGRAM, "agents", "--json"], env=on(account, env), seconds=30)
    try:
        live = [one for one in json.loads(said) if one.get("pid") and not one["sessionId"].startswith(registry.OURS)]
        return {one["sessionId"]: one.get("status", "unknown") for one in live}
    except MALFORMED:
        raise FleetError("`claude agents --json` prints what fleet cannot read", "upgrade fleet") from None


def differences(theirs: dict[str, str], ours: Mapping[str, Process]) -> list[str]:
    """Its command calls a background shell busy, and a suspended process whatever it was last."""
    found = []
    for session in sorted(theirs.keys() | {key for key, process in ours.items() if process["status"] != "unknown"}):
        status = ours[session]["status"] if session in ours else "missing"
        if status != "suspended" and theirs.get(session) != status.replace("shell", "busy"):
            found.append(f"{session[:8]} is {theirs.get(session, 'missing')} there and {status} here")
    return found


def looks_odd(facts: Facts) -> bool:
    """Whether a live session's files are not as fleet knows them."""
    holder = facts["holder"]
    if not holder:
        process = facts["session"]["process"]
        return process is not None and process.get("why") == registry.NOT_LISTED
    unread = 0 < holder["prompted"] < time.time() - 30 and not facts["transcript"]["active"]
    return unread or holder["process"].get("why") == registry.NO_STATUS
