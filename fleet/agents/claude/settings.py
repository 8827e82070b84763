"""Our entries in Claude Code's settings.json, the one file of its that fleet writes."""

import glob
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from fleet import Json
from fleet.git import checkouts
from fleet.system import assets, paths
from fleet.system.errors import MALFORMED, FleetError

FILE, LOCAL = "settings.json", ".claude/settings.local.json"
BACKUP = ".before-fleet-"  # between the file's name and a stamp
MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
MANAGED += "/managed-settings.json"


def path_in(account: str) -> str:
    return f"{account}/{FILE}"


def quoted(program: str) -> str:
    """For a shell, from $HOME where it lies there: dotfiles are shared between machines."""
    short = paths.tilde(program)
    return '"' + re.sub("^~", "$HOME", re.sub(r'([\\"$`])', r"\\\1", short)) + '"'


def program_of(entry: Json) -> str | None:
    """The path in a hook of ours, as it was before `quoted`."""
    found = re.match(r'"((?:[^"\\]|\\.)*/fleet-hook)" ', str(entry.get("command")))
    if not found:
        return None
    return os.path.expanduser(re.sub(r"\\(.)", r"\1", re.sub(r"^\$HOME/", "~/", found[1])))


def ours(entry: Json) -> bool:
    return program_of(entry) is not None


def no_repeats(pairs: list[tuple[str, object]]) -> Json:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise ValueError(f"the key {next(k for k in keys if keys.count(k) > 1)!r} is there twice")
    return dict(pairs)


def read(path: str) -> tuple[str, Json]:
    """The file's text and content."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        content = json.loads(text, object_pairs_hook=no_repeats) if text.strip() else {}
        changed(content, {})
        json.dumps(content, allow_nan=False)  # 1e999 would be written back as Infinity
    except FileNotFoundError:
        return "", {}
    except ValueError as error:
        raise FleetError(f"{path} does not parse, and was left untouched: {error}") from None
    except MALFORMED:
        raise FleetError(f"{path} does not have the shape of Claude Code's settings, and was left untouched") from None
    return text, content


def wanted(program: str) -> Json:
    hooks: Json = json.loads(assets.text("hooks/settings.json", FLEET_HOOK=json.dumps(quoted(program))[1:-1]))["hooks"]
    return hooks


def merged(groups: list[Json], mine: list[Json]) -> list[Json]:
    """One event's groups of hooks, with exactly `mine` as ours."""
    if not isinstance(groups, list):
        raise TypeError("an event's hooks are not a list")
    kept, missing = [], list(mine)
    for group in groups:
        theirs = [entry for entry in group.get("hooks", []) if not ours(entry)]
        if group in missing:  # it keeps its place
            missing.remove(group)
            kept.append(group)
        elif theirs == group.get("hooks", []):
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
    return kept + missing


def changed(content: Json, hooks: Json) -> Json:
    """The settings with exactly these hooks of ours, and everything else as it was."""
    before, after = content.get("hooks", {}), {}
    for event in before | hooks:
        groups = merged(before.get(event, []), hooks.get(event, []))
        if groups or not before.get(event):  # an event that we have emptied goes
            after[event] = groups
    if after or content.get("hooks") == {}:
        return content | {"hooks": after}
    return {key: value for key, value in content.items() if key != "hooks"}


def edit(path: str, program: str | None) -> tuple[str, str]:
    """The file's text now, and as it should be with this hook program or with none."""
    text, content = read(path)
    updated = changed(content, wanted(program) if program else {})
    return text, text if updated == content else dump(updated, text)


def program_in(path: str) -> str | None:
    """The hook program that the file names."""
    events = read(path)[1].get("hooks", {}).values()
    entries = (entry for groups in events for group in groups for entry in group.get("hooks", []))
    return next(filter(None, map(program_of, entries)), None)


def has_our_hooks(account: str) -> bool:
    content = in_force(account, None).get(path_in(account), {})
    return changed(content, {}) != content


def in_force(account: str, project: str | None, given: Sequence[str] = ()) -> dict[str, Json]:
    """The content of each settings file that a session reads, by path. Each overrides those before it."""
    own = [f"{project}/.claude/{FILE}", f"{project}/{LOCAL}"] if project else []
    if project and (checkout := checkouts.root(project)):
        own.append(f"{checkouts.main(checkout)}/{LOCAL}")
    found = {}
    for path in path_in(account), *own, *given, MANAGED:
        with suppress(FleetError, OSError):
            found[path] = read(path)[1]
    return found


def against_hooks(account: str, project: str | None = None) -> tuple[str, str] | None:
    """The file and the key that keep the user's hooks from running, if there is one."""
    files = in_force(account, project)
    for key in "disableAllHooks", "allowManagedHooksOnly":
        path = next((path for path in reversed(files) if key in files[path]), None)
        if path and files[path][key]:
            return path, key
    return None


def dump(content: Json, like: str) -> str:
    indent = re.search(r'^([ \t]+)"', like, re.M)
    return json.dumps(content, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"


def write(path: str, text: str) -> None:
    """Replace the file, or the one that it links to."""
    target = os.path.realpath(path)
    paths.private(os.path.dirname(target))
    mode = os.stat(target).st_mode & 0o777 if os.path.exists(target) else 0o600
    paths.replace(target, text.encode(errors="backslashreplace"), mode)


def backups(path: str) -> list[str]:
    return sorted(glob.glob(f"{glob.escape(path)}{BACKUP}*"))


def back_up(path: str, stamp: str) -> str | None:
    """Keep the file as it is without our hooks, so that a backup never brings them back. Returns the backup's path."""
    if not os.path.exists(path):
        return None
    theirs, backup = edit(path, None)[1], f"{path}{BACKUP}{stamp}"
    for older in backups(path):
        with suppress(FleetError):
            if read(older)[0] == theirs:
                return older
    write(backup, theirs)
    return backup


def clean_backups(path: str) -> None:
    """Take our hooks out of each backup that has them. It may be the only copy of older settings, so it stays."""
    for backup in backups(path):
        with suppress(FleetError):
            before, after = edit(backup, None)
            if before != after:
                write(backup, after)
