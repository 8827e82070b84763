"""Who pays for a session, and the environment that has the same one pay again."""

import hashlib
import json
import os
import re
from contextlib import suppress

from fleet.agents.claude import accounts, flags, settings, variables
from fleet.model.launch import Launch
from fleet.system.errors import MALFORMED, FleetError

KEY = "ANTHROPIC_API_KEY"
CLOUD = r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS)"
OF_A_CLOUD = r"(AWS|AZURE|GOOGLE|GCLOUD|CLOUD_ML|VERTEX)_\w+"
PROXY = r"(?i:(https?|all)_proxy)"
# A launch from format 1 or 2 has none of these, which are the user's and no session's own.
BASICS = r"HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+"


class NoLogin(FleetError):
    """This process lacks what pays for a session. Another may have it."""


def mark(secret: str) -> str:
    """Enough to tell it from another, and too little to find it by. Claude Code knows a key by the same end."""
    return hashlib.sha256(secret[-20:].encode(errors="replace")).hexdigest()[:4]


def declined_key(launch: Launch) -> bool:
    """Whether the person said No to the key at Claude Code's question. `claude -p` would use it all the same."""
    if KEY not in launch["secrets"] or "--bare" in launch["flags"]:
        return False
    marked = launch["secrets"][KEY] or mark(os.environ.get(KEY, ""))
    folder = launch["account"] if accounts.VARIABLE in launch["variables"] else os.path.expanduser("~")
    with suppress(OSError, *MALFORMED), open(f"{folder}/.claude.json", "rb") as file:
        answers = json.load(file)["customApiKeyResponses"]
        return marked in map(mark, set(answers["rejected"]) - set(answers.get("approved", [])))
    return False


def set_for(launch: Launch) -> dict[str, str]:
    """The variables that it had, those from settings files too. A secret stands as its mark."""
    found = launch["variables"] | {name: marked or "set" for name, marked in launch["secrets"].items()}
    if declined_key(launch):
        del found[KEY]
    for content in settings.in_force(launch["account"], launch["cwd"]).values():
        with suppress(*MALFORMED):
            found |= {name: str(value) for name, value in content.get("env", {}).items()}
    return {name: value for name, value in found.items() if value.lower() not in ("", "0", "false")}


def on_a_cloud(launch: Launch) -> bool:
    return any(re.fullmatch(CLOUD, name) for name in set_for(launch))


def is_metered(launch: Launch) -> bool:
    """Whether it is paid by use, and so has no windows. Each of these outranks a login."""
    return on_a_cloud(launch) or bool({KEY, "ANTHROPIC_AUTH_TOKEN"} & set_for(launch).keys())


def deciding(launch: Launch) -> dict[str, str]:
    """Those of its variables that decide who pays, and on which way."""
    pattern = "|".join([variables.PAYING, PROXY, *([OF_A_CLOUD] if on_a_cloud(launch) else [])])
    found = set_for(launch).items()
    return {name: value for name, value in found if re.fullmatch(pattern, name) and "MODEL" not in name}


def needed(launch: Launch) -> list[str]:
    """The secrets that it cannot run without."""
    return sorted(launch["secrets"].keys() & deciding(launch).keys())


def left_out(launch: Launch) -> list[str]:
    """The secrets that a resume goes without."""
    return sorted(launch["secrets"].keys() - set(needed(launch)))


def project_with_payer(launch: Launch) -> str | None:
    """Its directory, if the settings there have a say in who pays."""
    for path, content in settings.in_force(launch["account"], launch["cwd"]).items():
        if path != settings.path_in(launch["account"]) and re.search(
            rf'"({variables.PAYING}|{PROXY}|apiKeyHelper|aws\w+|forceLogin\w+)"', json.dumps(content)
        ):
            return launch["cwd"]
    return None


def identity(launch: Launch) -> str:
    """The same for two launches on one account that are paid for alike."""
    parts = sorted(deciding(launch).items()), flags.about_settings(launch["flags"]), project_with_payer(launch)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]


def environment(launch: Launch) -> dict[str, str]:
    """The launch's own. Only the secrets that pay come from this process, and only if they are the same ones."""
    basics = {} if launch["at"] else {name: value for name, value in os.environ.items() if re.fullmatch(BASICS, name)}
    paying = {name: os.environ.get(name, "") for name in needed(launch)}
    if missing := [name for name, value in paying.items() if not value]:
        raise NoLogin(f"it was started with {', '.join(missing)} set, which decides who pays and is not set here")
    if other := [name for name, value in paying.items() if launch["secrets"][name] not in (None, mark(value))]:
        raise NoLogin(f"it was started with another value of {', '.join(other)}, which decides who pays")
    return basics | launch["variables"] | paying
