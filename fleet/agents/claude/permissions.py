"""What a task's session may do with nobody there."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from fleet import Json
from fleet.agents.claude import flags, payers, settings
from fleet.model.launch import Launch
from fleet.system.errors import MALFORMED

FOR_MANUAL = "acceptEdits"
ALLOW = "--allowedTools"


def rule(command: str) -> str:
    """Claude Code cuts the flag's value into rules after each closing parenthesis, so a wildcard stands for those."""
    return f"Bash({re.sub(r'[()]', '*', command)})"


def allowing(launch: Launch, exactly: Iterable[str], with_arguments: Iterable[str]) -> Launch:
    """Claude Code matches each simple command of a line by itself."""
    wanted = [*map(rule, exactly), *(rule(f"{command} *") for command in with_arguments)]
    new = [
        one for one in dict.fromkeys(wanted) if one not in launch["flags"] and not flags.may_hold_secret(ALLOW, [one])
    ]
    return {**launch, "flags": [*launch["flags"], ALLOW, *new]} if new else launch


def default_modes(launch: Launch) -> dict[str, str]:
    """By the settings file that sets one."""
    found = {}
    for path, content in settings.in_force(launch["account"], launch["cwd"]).items():
        with suppress(*MALFORMED):
            found[path] = str(content["permissions"]["defaultMode"])
    return found


def against_offer(launch: Launch) -> Json:
    """Settings that change nothing, but keep Claude Code from offering auto mode in a dialog as it starts.

    It does so where the user's own file alone sets a mode, until they have answered once.
    """
    modes = default_modes(launch)
    if list(modes) != [settings.path_in(launch["account"])] or payers.declined_key(launch):
        return {}
    return {"permissions": {"defaultMode": modes.popitem()[1]}}


def as_flags(launch: Launch, more: Json) -> list[str]:
    """Of two --settings, only the last would count."""
    return ["--settings", json.dumps(more)] if more and not flags.settings_given(launch["flags"]) else []


def for_rehearsal(launch: Launch) -> list[str]:
    return as_flags(launch, against_offer(launch) | {"disableAllHooks": True})


def has_gateway(launch: Launch) -> bool:
    """Unless it passes auto mode's check on, the first command that needs one opens a dialog."""
    address = payers.set_for(launch).get("ANTHROPIC_BASE_URL")
    return address is not None and not address.startswith("https://api.anthropic.com")


def caveat(launch: Launch, mode: str | None) -> str | None:
    remedy = f"-- --permission-mode {FOR_MANUAL} avoids that"
    if mode == "plan":
        return f"in plan mode a task can change nothing; {remedy}"
    if mode == "auto" and has_gateway(launch):
        return f"if your gateway does not pass auto mode's check on, tasks will stop at a dialog; {remedy}"
    return None


def for_task(launch: Launch, default: str | None) -> Launch:
    """`default` is the mode that Claude Code starts in by itself."""
    is_unusable = default == "auto" and has_gateway(launch) and "auto" not in default_modes(launch).values()
    mode = launch["mode"] or (FOR_MANUAL if default == "default" or is_unusable else None)
    return {**launch, "mode": mode, "flags": [*launch["flags"], *as_flags(launch, against_offer(launch))]}
