"""Who pays for a session, and the environment that has the same one pay again."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from fleet import Json
from fleet.agents.claude import accounts, choices, flags, settings, variables
from fleet.model.facts import Facts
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


def mark_if_paying(name: str, secret: str) -> str | None:
    return mark(secret) if re.fullmatch(f"{variables.PAYING}|{PROXY}|{OF_A_CLOUD}", name) else None


def variables_in(contents: Iterable[Json]) -> dict[str, str]:
    """Those that settings files set. A later file overrides an earlier."""
    found: dict[str, str] = {}
    for content in contents:
        with suppress(*MALFORMED):
            found |= {name: str(value) for name, value in content.get("env", {}).items()}
    return found


def from_settings(launch: Launch) -> dict[str, str]:
    given = flags.settings_given(launch["flags"])
    return variables_in(settings.in_force(launch["account"], launch["cwd"], given).values())


def declined_key(launch: Launch) -> bool:
    """Whether the person said No to the key at Claude Code's question. `claude -p` would use it all the same."""
    in_settings = from_settings(launch).get(KEY)
    if not (in_settings or KEY in launch["secrets"]) or "--bare" in launch["flags"]:
        return False
    marked = mark(in_settings) if in_settings else launch["secrets"][KEY] or mark(os.environ.get(KEY, ""))
    folder = launch["account"] if accounts.VARIABLE in launch["variables"] else os.path.expanduser("~")
    with suppress(OSError, *MALFORMED), open(f"{folder}/.claude.json", "rb") as file:
        answers = json.load(file)["customApiKeyResponses"]
        return marked in map(mark, set(answers["rejected"]) - set(answers.get("approved", [])))
    return False


def against_declined_key(launch: Launch) -> list[str]:
    """The flags that keep `claude -p` from a declined key in a settings file."""
    if not (from_settings(launch).get(KEY) and declined_key(launch)):
        return []
    if flags.settings_given(launch["flags"]):
        raise FleetError(f"its settings hold a declined {KEY}, which fleet cannot turn off beside its own --settings")
    return ["--settings", json.dumps({"env": {KEY: ""}})]


def set_for(launch: Launch) -> dict[str, str]:
    """The variables that it had, those from settings files too. A secret stands as its mark."""
    found = launch["variables"] | {name: marked or "set" for name, marked in launch["secrets"].items()}
    found |= from_settings(launch)
    if declined_key(launch):
        del found[KEY]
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


def of_project(account: str, folder: str) -> list[Json]:
    files = settings.in_force(account, folder)
    return [content for path, content in files.items() if path != settings.path_in(account)]


def project_with_payer(launch: Launch) -> str | None:
    """Its directory, if the settings there have a say in who pays."""
    said = json.dumps(of_project(launch["account"], launch["cwd"]))
    has_say = re.search(rf'"({variables.PAYING}|{PROXY}|apiKeyHelper|aws\w+|forceLogin\w+)"', said)
    return launch["cwd"] if has_say else None


def brought_along(launch: Launch, directory: str) -> list[str]:
    """Variables that pay and that only its first project sets. A process keeps them when it moves."""
    first, present = (variables_in(of_project(launch["account"], one)) for one in (launch["cwd"], directory))
    return sorted((first.keys() - present.keys()) & deciding(launch).keys())


def of_session(facts: Facts) -> Launch | None:
    """Its launch, in the directory whose settings decide who pays now. None if no one directory does."""
    launch = facts["notes"]["launch"]
    if not launch:
        return None
    moved: Launch = {**launch, "cwd": choices.directory(facts["transcript"], launch)}
    if moved == launch or not brought_along(launch, moved["cwd"]):
        return moved
    is_mixed = deciding(moved).items() - deciding(launch).items()
    return None if is_mixed else launch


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
