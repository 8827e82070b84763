"""Shell completions: the files to install, and the words that they offer."""

import importlib
import os
import shlex
import time
from contextlib import suppress

import click

from fleet import terminals
from fleet.sessions import scan
from fleet.setup import config, verbs
from fleet.store import tasks
from fleet.system import assets, paths, programs, text, times

MARK = "Installed by fleet-install"


def commands() -> list[str]:
    return ["fleet", *sorted(f"fleet-{verb}" for verb in verbs.ALL)]


def files() -> dict[str, str]:
    """Each file's text. bash loads a completion by the command's name, so it needs one for each."""
    data, names = paths.xdg("XDG_DATA_HOME", "~/.local/share"), commands()
    values = {"HELPER": shlex.quote(programs.sibling("fleet-helper")), "COMMANDS": " ".join(names)}
    bash, zsh, fish = (assets.text(f"completions/fleet.{shell}", **values) for shell in ("bash", "zsh", "fish"))
    found = {f"{data}/bash-completion/completions/{name}": bash for name in names}
    return found | {f"{data}/zsh/site-functions/_fleet": zsh, f"{data}/fish/vendor_conf.d/fleet.fish": fish}


def replaceable(path: str) -> bool:
    """Other products have a `fleet` command too, and their completions stay."""
    with suppress(FileNotFoundError), open(path, errors="replace") as file:
        return MARK in file.read()
    return True


def parameters_of(verb: str) -> list[click.Parameter]:
    with suppress(ModuleNotFoundError):  # the shell scripts have none
        if verb in verbs.ALL:
            return list(importlib.import_module(f"fleet.cmds.{verb.replace('-', '_')}").main.params)
    return []


def candidates(words: list[str]) -> list[str]:
    verb = os.path.basename(words[0]).removeprefix("fleet").lstrip("-")
    if not verb and words[1].startswith("-"):
        verb = "scan"  # whose options the table takes
    if not verb and len(words) == 2:
        return [*verbs.ALL, "help"]
    if not verb and words[1:-1] == ["help"]:
        return verbs.ALL
    parameters = parameters_of(verb or words[1])
    options = [one for one in parameters if isinstance(one, click.Option) and not one.hidden]
    if words[-1].startswith("-"):
        return [flag for option in options for flag in option.opts]
    is_value = any(words[-2] in option.opts for option in options if not option.is_flag)
    if not is_value and any(parameter.name == "task_words" for parameter in parameters) or words[-2] == "--after":
        return [text.line(task["name"]) for task in tasks.unfinished(time.time() - times.DAY)]
    if not is_value and (verb or words[1]) == "selftest":
        return list(terminals.NAMED)
    if is_value or not any(parameter.name == "words" for parameter in parameters):
        return []
    return [text.line(one["name"] or one["id"][:8]) for one in scan.recent(config.load(), hidden=True)]


def offers(words: list[str]) -> list[str]:
    """What the last of the words on a command line could become."""
    if len(words) < 2:
        return []
    return sorted({word for word in candidates(words) if word.startswith(words[-1])})
