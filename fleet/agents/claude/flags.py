"""Claude Code's command line: which of a launch's flags a resume has to repeat."""

import os
import re
from collections.abc import Iterator, Sequence

from fleet.model.launch import Options
from fleet.system import secrets

NONE, ONE, MAYBE, MANY = range(4)  # how many values a flag takes


def table(*groups: str) -> dict[str, int]:
    return {flag: values for values, group in enumerate(groups) for flag in group.split()}


REPEATED = table(
    """--allow-dangerously-skip-permissions --dangerously-skip-permissions --allow-account-switch --bare --brief
    --chrome --no-chrome --ide --disable-slash-commands --enable-auto-mode --restricted --safe-mode --verbose
    --strict-mcp-config --ax-screen-reader --exclude-dynamic-system-prompt-sections""",
    """--agent --agents --append-system-prompt --append-system-prompt-file --append-subagent-system-prompt
    --system-prompt --system-prompt-file --system-prompt-snapshot --autocompact --advisor --fallback-model
    --plugin-dir --plugin-url --setting-sources --settings --teammate-mode""",
    "",
    """--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools --betas --mcp-config
    --channels --dangerously-load-development-channels""",
)
# These say which session to open or how to show it, or a resume passes their present value, or only -p has them.
DROPPED = table(
    """--bg --background -c --continue --fork-session -p --print --tmux --init --maintenance
    --forward-subagent-text --include-hook-events --include-partial-messages --replay-user-messages
    --no-session-persistence""",
    """--model --effort --permission-mode -n --name --session-id --debug-file --input-format --output-format
    --json-schema --max-budget-usd --max-turns --permission-prompt-tool --permission-prompts
    --remote-control-session-name-prefix""",
    "-r --resume -w --worktree -d --debug --from-pr --teleport --remote-control --rc --prompt-suggestions",
    "--file",
)
BYPASS, ALLOW_BYPASS = "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"
NOT_NEW: tuple[str, ...] = (
    "-r",
    "--resume",
    "-c",
    "--continue",
    "--session-id",
    "-p",
    "--print",
    "--bg",
    "--background",
)
NOT_NEW += ("--from-pr", "--teleport", "--cloud", "--remote", "--environment", "--desktop", "--exec", "--init-only")
LIMITS_OF_A_SCRIPT = ("--max-budget-usd", "--max-turns", "--permission-prompt-tool")
TAKE_PATHS = r"--(settings|mcp-config|agents|add-dir|plugin-dir|[\w-]+-file)"
OF_SETTINGS = ("--settings", "--setting-sources", "--bare", "--restricted")  # which can have a say in who pays
SECRET = r'(?i)"(env|headers)"\s*:|(key|token|secret|password)\w*("\s*:|=)|://[^/\s]*@|\bsk-[\w-]{8}'


def split(arguments: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each flag with its values. A prompt is left out."""
    rest, known = list(arguments), REPEATED | DROPPED
    while rest and (word := rest.pop(0)) != "--":
        if not word.startswith("-"):
            continue
        flag, equals, value = word.partition("=")
        values = [value] if equals else []
        if not word.startswith("--") and len(word) > 2 and word[:2] in known:
            flag, values = word[:2], [word[2:]]  # -nNAME
            if known[flag] == NONE:  # -cp is -c and -p
                rest.insert(0, "-" + values.pop())
        takes = NONE if values else known.get(flag, NONE)
        if takes in (ONE, MANY) and rest:
            values.append(rest.pop(0))
        while rest and not rest[0].startswith("-") and (takes == MANY or (takes == MAYBE and not values)):
            values.append(rest.pop(0))
        yield flag, values


def may_hold_secret(flag: str, values: Sequence[str]) -> bool:
    text = " ".join(values)
    return secrets.mask(text) != text or ("prompt" not in flag and bool(re.search(SECRET, text)))


def absolute(flag: str, values: list[str], cwd: str) -> list[str]:
    """A session can move to a directory where the same name is another file."""
    if not re.fullmatch(TAKE_PATHS, flag):
        return values
    return [path if os.path.exists(path := os.path.join(cwd, value)) else value for value in values]


def understand(arguments: Sequence[str], cwd: str) -> Options:
    found: Options = {"flags": [], "mode": None, "model": None, "effort": None, "name": None, "unmatched": None}
    troubles = []
    for flag, values in split(arguments):
        if flag == BYPASS:  # the mode is passed by itself, as it may have changed since
            flag, found["mode"] = ALLOW_BYPASS, "bypassPermissions"
        if flag == "--permission-mode" and values:
            found["mode"] = values[0]
        elif flag == "--model" and values:
            found["model"] = values[0]
        elif flag == "--effort" and values:
            found["effort"] = values[0]
        elif flag in ("-n", "--name") and values:
            found["name"] = values[0]
        elif flag in LIMITS_OF_A_SCRIPT:
            troubles.append(f"it was started with {flag}, which only a script's run keeps to")
        elif flag not in REPEATED and flag not in DROPPED:
            troubles.append(f"it was started with {flag}, which fleet does not know")
        elif flag in REPEATED and may_hold_secret(flag, values):
            troubles.append(f"its {flag} may hold a secret, which fleet does not store")
        elif flag in REPEATED:
            found["flags"] += [flag, *absolute(flag, values, cwd)]
    return {**found, "unmatched": "; ".join(troubles) or None}


def about_settings(repeated: Sequence[str]) -> list[str]:
    return [word for flag, values in split(repeated) if flag in OF_SETTINGS for word in (flag, *values)]


def settings_given(repeated: Sequence[str]) -> list[str]:
    return [value for flag, values in split(repeated) if flag == "--settings" for value in values]


def runs_hooks(repeated: Sequence[str]) -> bool:
    """Whether these flags let the hooks in the user's settings run."""
    for flag, values in split(repeated):
        if flag in ("--safe-mode", "--bare", "--restricted") or "disableAllHooks" in "".join(values):
            return False
        if flag == "--setting-sources" and "user" not in "".join(values):
            return False
    return True


def against_new_session(arguments: Sequence[str]) -> str | None:
    """A flag that would not give a new interactive session."""
    return next((flag for flag, _ in split(arguments) if flag in NOT_NEW), None)


def resumed_session(arguments: Sequence[str]) -> str | None:
    return next((values[0] for flag, values in split(arguments) if flag in ("-r", "--resume") and values), None)
