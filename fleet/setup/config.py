"""Settings: the defaults, then config.toml, then FLEET_<SECTION>_<KEY>."""

from __future__ import annotations

import json
import os
import re
import shlex

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude import PROGRAM, accounts, modes
from fleet.system import paths, times
from fleet.system.errors import Misuse

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from fleet.model.settings import Settings

# Set when another machine's fleet runs this command. What this command starts must not inherit it.
REMOTE = os.environ.pop("FLEET_REMOTE", None)
MOST_BAD_LINES = 20


def duration(value: object) -> float:
    return times.duration(str(value))


def number(least: int, most: int | None = None) -> Callable[[object], int]:
    def read(value: object) -> int:
        from fleet.system import amounts  # noqa: PLC0415 - 0.2 ms

        return amounts.whole(str(value), least, most or amounts.LARGEST)

    return read


def percent(value: object) -> int:
    return number(0, 100)(str(value).strip().removesuffix("%"))


def words(value: object, split: Callable[[str], list[str]]) -> list[str]:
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
    return list(dict.fromkeys(map(os.path.abspath, found or [accounts.current()])))


def argv(value: object) -> list[str]:
    if not (found := words(value, shlex.split)):
        raise ValueError("the command is empty")
    return [os.path.expanduser(word) for word in found]


def hosts(value: object) -> list[str]:
    return list(dict.fromkeys(map(word, words(value, lambda text: text.replace(",", " ").split()))))


def time_of_day(value: object) -> str:
    from fleet.system import clocks  # noqa: PLC0415 - 4 ms, for typing

    return clocks.time_of_day(str(value))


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
    if value not in modes.NAMES:
        raise ValueError(f"{value!r} is not one of {', '.join(modes.NAMES)}")
    return str(value)


# name: (how to read it, its default as read). model/settings.py has each one's type.
SETTINGS: dict[str, tuple[Callable[[object], object], object]] = {
    "scan.config_dirs": (folders, []),
    "scan.hosts": (hosts, []),
    "scan.host_timeout": (duration, 8.0),
    "state.stall_after": (duration, 600.0),
    "spawn.command": (argv, [PROGRAM]),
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
    "quota.reserve_weekly": (percent, 10),
    "quota.morning": (time_of_day, None),
    "quota.reserve_morning": (percent, 50),
    "quota.extra_usage": (switch, False),
    "quota.keep": (duration, 180.0),
    "notify.command": (argv, None),
    "oracle.model": (word, "haiku"),
    "oracle.check_timeout": (duration, 600.0),
    "goal.max_cycles": (number(1), 12),
    "goal.no_improve": (number(1), 3),
    "drive.enabled": (switch, False),
    "goal.budget": (number(1), 2_000_000),
    "queue.parallel": (number(1), 3),
    "queue.max_unreviewed": (number(1), 10),
}


def variable(name: str) -> str:
    return "FLEET_" + name.replace(".", "_").upper()


def parse(text: str, path: str, faults: list[str]) -> Json:
    """A line that does not parse is a fault, and is left out."""
    import tomllib  # noqa: PLC0415 - 5 ms

    lines = text.split("\n")
    for _ in range(MOST_BAD_LINES):
        try:
            return tomllib.loads("\n".join(lines), parse_float=str)  # as written, for 500.000
        except ValueError as error:
            where = re.search(r"at line (\d+)", str(error))
            if not where:  # it is at the end
                faults.append(f"{path}: {error}")
                lines = "\n".join(lines).rstrip().split("\n")[:-1]
                continue
            # Spelled out, the line gives away a curly quote or a no-break space.
            faults.append(f"{path}: {error}: {lines[int(where[1]) - 1]!a}")
            lines[int(where[1]) - 1] = ""
    return {}


def from_file(path: str, faults: list[str]) -> dict[str, object]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, UnicodeError) as error:
        why = (
            f"cannot be read: {error.strerror}" if isinstance(error, OSError) else "is not UTF-8 text; save it as UTF-8"
        )
        faults.append(f"{path} {why}")
        return {}
    flat: dict[str, object] = {}
    for section, table in parse(text, path, faults).items():
        if isinstance(table, dict):
            flat |= {f"{section}.{key}": value for key, value in table.items()}
        else:
            flat[section] = table
    return flat


def unknown(name: str, known: list[str]) -> str:
    from difflib import get_close_matches  # noqa: PLC0415 - 1 ms

    close = get_close_matches(name, known, n=1)
    return f"unknown setting {name}; did you mean {close[0]}?" if close else f"unknown setting {name}"


def from_environment(faults: list[str]) -> dict[str, object]:
    names = {variable(name): name for name in SETTINGS}
    # Other products also use FLEET_ variables, so only those in one of our sections must be known.
    sections = tuple({variable(name.partition(".")[0] + ".") for name in SETTINGS})
    found: dict[str, object] = {}
    for key in os.environ:
        if not key.startswith(sections) or not os.environ[key]:
            continue
        if key in names:
            found[names[key]] = os.environ[key]
        else:
            faults.append(f"environment: {unknown(key, list(names))}")
    return found


def with_defaults(given: dict[str, object]) -> Settings:
    found: Any = {name: default for name, (_, default) in SETTINGS.items()} | {"scan.config_dirs": folders([])} | given
    settings: Settings = found
    return settings


def defaults() -> Settings:
    return with_defaults({})


def read() -> tuple[Settings, list[str]]:
    """The settings that can be read, with defaults for the rest, and what is wrong with those."""
    path, given = paths.config_file(), {}
    faults: list[str] = []
    in_file, in_environment = from_file(path, faults), from_environment(faults)
    for name, value in (in_file | in_environment).items():
        source = variable(name) if name in in_environment else path
        if name not in SETTINGS:
            faults.append(f"{source}: {unknown(name, list(SETTINGS))}")
            continue
        try:
            given[name] = SETTINGS[name][0](value)
        except ValueError as error:
            faults.append(f"{source}: {name}: {error}")
    if faults:
        from fleet.system import secrets  # noqa: PLC0415 - 1 ms

        faults = list(map(secrets.mask, faults))
    if REMOTE:
        given["scan.hosts"] = []
    return with_defaults(given), faults


def load() -> Settings:
    if REMOTE == "options":  # to go on would be to ignore its options, --dry-run among them
        raise Misuse("the calling fleet is older than this one; install the same release on both machines")
    settings, faults = read()
    if faults:
        raise Misuse(faults[0])
    return settings


def for_hook() -> Settings:
    """With the account of the hook's own session, and the default in place of each fault."""
    return {**read()[0], "scan.config_dirs": [accounts.current()]}
