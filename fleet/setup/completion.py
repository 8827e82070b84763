"""Shell completions: the files to install, and the words that they offer."""

import importlib
import os
import shlex
from contextlib import suppress

from fleet.sessions import scan
from fleet.setup import config
from fleet.system import assets, paths, programs, text

MARK = "Installed by fleet-install"


def commands() -> list[str]:
    names = os.listdir(os.path.dirname(os.path.realpath(programs.sibling("fleet-scan"))))
    return sorted(name for name in names if name.partition("-")[0] == "fleet" and name != "fleet-helper")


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


def offers(words: list[str]) -> list[str]:
    """What the last of the words on a command line could become."""
    verb, typed = os.path.basename(words[0]).removeprefix("fleet").lstrip("-"), words[-1]
    verb = verb or (words[1] if len(words) > 2 else "")
    found: list[str] = []
    if not verb:
        found = [name[6:] for name in commands()[1:]]
    elif verb.replace("-", "").isalpha():
        with suppress(ModuleNotFoundError, AttributeError):
            parameters = importlib.import_module(f"fleet.cmds.{verb.replace('-', '_')}").main.params
            valued = {flag for p in parameters if not getattr(p, "is_flag", True) for flag in p.opts}
            if typed.startswith("-"):
                found = [flag for p in parameters if not getattr(p, "hidden", True) for flag in p.opts]
            elif words[-2] not in valued and any(p.name == "words" for p in parameters):
                found = [text.line(s["name"] or s["id"][:8]) for s in scan.recent(config.load(), hidden=True)]
    return sorted({word for word in found if word.startswith(typed)})
