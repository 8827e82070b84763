"""Settings: the defaults, then config.toml, then FLEET_<SECTION>_<KEY>."""

import json
import os

from fleet import TYPE_CHECKING, Json
from fleet.system import paths, times
from fleet.system.errors import Misuse

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Set when another machine's fleet runs this command. What this command starts must not inherit it.
REMOTE = os.environ.pop("FLEET_REMOTE", None)


def duration(value: object) -> float:
    return times.duration(str(value))


def number(least: int, most: int = 10**15) -> "Callable[[object], int]":
    def read(value: object) -> int:
        if not str(value).strip().isdecimal() or not least <= int(str(value)) <= most:
            raise ValueError(
                f"{value!r} is not a whole number from {least}" + (f" to {most}" if most < 10**15 else " up")
            )
        return int(str(value))

    return read


def words(value: object, split: "Callable[[str], list[str]]") -> list[str]:
    """A list of strings; from a variable, a JSON array or whatever `split` takes apart."""
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("[") else split(value)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f'{value!r} is not a list of strings such as ["a", "b"]')
    return value


def folders(value: object) -> list[str]:
    names = words(value, lambda text: text.replace(",", os.pathsep).split(os.pathsep))
    found = [os.path.expanduser(os.path.expandvars(name.strip())) for name in names if name.strip()]
    if relative := [name for name in found if not os.path.isabs(name)]:
        raise ValueError(f"{relative[0]!r} must start with / or ~")
    return list(dict.fromkeys(map(os.path.abspath, found or [paths.account()])))


def argv(value: object) -> list[str]:
    import shlex

    if not (found := words(value, shlex.split)):
        raise ValueError("the command is empty")
    return [os.path.expanduser(word) for word in found]


def hosts(value: object) -> list[str]:
    return list(dict.fromkeys(map(word, words(value, lambda text: text.replace(",", " ").split()))))


def time_of_day(value: object) -> str:
    import re

    from fleet.system.wallclock import time_in

    said = str(value).strip().lower()
    if not re.fullmatch(r"[\d:.]+ ?([ap]\.?m\.?)?|noon", said) or (found := time_in(said)) is None:
        raise ValueError(f'{value!r} is not a local time such as "08:30" or "9am"')
    return f"{found:%H:%M}"


def switch(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise ValueError(f"{value!r} is neither true nor false")
    return word in ("true", "1", "yes", "on")


def word(value: object) -> str:
    if not isinstance(value, str) or len(value.split()) != 1 or value.startswith("-"):
        raise ValueError(f"{value!r} is not a name")
    return value.strip()


def mode(value: object) -> str:
    modes = ("manual", "default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
    if value not in modes:
        raise ValueError(f"{value!r} is not one of {', '.join(modes)}")
    return str(value)


# name: (how to read it, its default as read)
SETTINGS: "dict[str, tuple[Callable[[Any], object], object]]" = {
    "scan.config_dirs": (folders, []),
    "scan.hosts": (hosts, []),
    "scan.host_timeout": (duration, 8.0),
    "state.stall_after": (duration, 600.0),
    "spawn.command": (argv, ["claude"]),
    "sweep.every": (duration, 300.0),
    "resume.auto": (switch, True),
    "resume.buffer": (duration, 120.0),
    "resume.fallback": (duration, 5 * 3600.0),
    "resume.retry_after": (duration, 1800.0),
    "resume.max_attempts": (number(1), 12),
    "resume.transient_after": (duration, 300.0),
    "resume.transient_attempts": (number(1), 3),
    "resume.max_unattended": (number(0), 3),
    "resume.max_late": (duration, 12 * 3600.0),
    "resume.spacing": (duration, 3.0),
    "resume.model": (word, None),
    "resume.permission_mode": (mode, None),
    "resume.compact_over": (number(0), 100_000),
    "resume.gate_wait": (duration, 600.0),
    "resume.churn_after": (duration, 1200.0),
    "resume.reap_after": (duration, 24 * 3600.0),
    "quota.reserve_weekly": (number(0, 100), 10),
    "quota.morning": (time_of_day, None),
    "quota.reserve_morning": (number(0, 100), 50),
    "quota.extra_usage": (switch, False),
    "quota.keep": (duration, 180.0),
    "notify.command": (argv, None),
    "oracle.model": (word, "haiku"),
    "oracle.check_timeout": (duration, 600.0),
    "goal.max_cycles": (number(1), 12),
    "goal.no_improve": (number(1), 3),
    "drive.enabled": (switch, False),
    "goal.budget": (number(1), 2_000_000),
}


def variable(name: str) -> str:
    return "FLEET_" + name.replace(".", "_").upper()


def from_file(path: str) -> Json:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except UnicodeError:
        raise Misuse(f"{path} is not UTF-8 text; save it as UTF-8") from None
    import re
    import tomllib

    try:
        document = tomllib.loads(text)
    except ValueError as error:
        # Spelled out, the line gives away a curly quote or a no-break space.
        where = re.search(r"at line (\d+)", str(error))
        raise Misuse(f"{path}: {error}" + (f": {text.split(chr(10))[int(where[1]) - 1]!a}" if where else "")) from None
    flat: Json = {}
    for section, table in document.items():
        flat |= {f"{section}.{k}": v for k, v in table.items()} if isinstance(table, dict) else {section: table}
    return flat


def unknown(name: str, known: list[str], source: str) -> Misuse:
    from difflib import get_close_matches

    close = get_close_matches(name, known, n=1)
    return Misuse(f"{source}: unknown setting {name}" + (f"; did you mean {close[0]}?" if close else ""))


def defaults() -> Json:
    return {name: default for name, (_, default) in SETTINGS.items()} | {"scan.config_dirs": folders([])}


def load() -> Json:
    path = paths.config_file()
    given = {name: (value, path) for name, value in from_file(path).items()}
    names = {variable(name): name for name in SETTINGS}
    # Other products also use FLEET_ variables, so only those in one of our sections must be known.
    sections = tuple({variable(name.split(".")[0] + ".") for name in SETTINGS})
    for key, value in os.environ.items():
        if key.startswith(sections) and value:
            if key not in names:
                raise unknown(key, list(names), "environment")
            given[names[key]] = value, key
    settings = defaults()
    for name, (value, source) in given.items():
        if name not in SETTINGS:
            raise unknown(name, list(SETTINGS), source)
        try:
            settings[name] = SETTINGS[name][0](value)
        except ValueError as error:
            raise Misuse(f"{source}: {name}: {error}") from None
    return settings | {"scan.hosts": []} if REMOTE else settings
