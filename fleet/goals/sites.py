"""Where and how a goal's checks run: on the judged tree's code, though they were written for another checkout."""

import os
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from fleet.git import checkouts
from fleet.git import commands as git
from fleet.goals import environments, imports, relocation, scripts
from fleet.system import files, paths

CARGO_TARGET = "CARGO_TARGET_DIR"


class Site(NamedTuple):
    top: str
    cwd: str
    env: dict[str, str]
    commands: dict[str, str]  # each check, as it is run here
    moves: relocation.Moves  # of the code that would be imported from elsewhere

    def is_alone(self) -> bool:
        return all(folder == self.top for folder in self.moves)


def is_not_code(checkout: str, rest: str) -> bool:
    """What git ignores in another checkout, such as its virtual environment, is used where it is."""
    name = rest.strip("/")
    if not name:
        return False
    in_environment = files.is_virtual_environment(f"{checkout}/{name.partition('/')[0]}")
    return in_environment or files.is_generated(name) or bool(git.ignored(checkout, [name]))


def shares_cargo_target(top: str, env: Mapping[str, str]) -> bool:
    """Cargo would then take what it built from one checkout for another's."""
    settings = os.path.join(env.get("CARGO_HOME") or f"{env.get('HOME')}/.cargo", "config.toml")
    configured = os.path.isfile(settings) and "target-dir" in files.read(settings)
    target = os.path.join(top, env.get(CARGO_TARGET, ""))
    return not paths.within(os.path.normpath(target), top) or (configured and CARGO_TARGET not in env)


def of(top: str, cwd: str, checks: list[str], env: dict[str, str]) -> Site:
    commands, others = {check: check for check in checks}, checkouts.others(top)
    if "VIRTUAL_ENV" not in env:
        env = env | environments.managed(top, scripts.folders_of("\n".join(checks), cwd), env)
    moves = imports.moves_to(top, env)
    if others:
        here = dict.fromkeys([top, *others], top)
        env = {name: relocation.in_value(value, here, is_not_code) for name, value in env.items()}
        commands = {check: relocation.in_command(check, env, here, is_not_code) for check in checks}
        if shares_cargo_target(top, env):
            shared = env.get(CARGO_TARGET) or f"{paths.cache_dir()}/cargo"
            env[CARGO_TARGET] = f"{shared}/fleet-{zlib.crc32(os.fsencode(top)):08x}"
    site = Site(top, cwd, env, commands, moves)
    if checks and not site.is_alone():
        imports.refuse_what_cannot_move(top, cwd, "\n".join(checks), env, moves)
    return site
