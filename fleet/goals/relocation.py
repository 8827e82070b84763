"""Move the paths in a command, a variable or a file from one folder to another."""

import os
import re
import shlex
import string
from collections.abc import Callable, Mapping

from fleet.system import paths

Moves = Mapping[str, str]  # from each folder to the one that stands in for it
Stays = Callable[[str, str], bool]  # asked with a folder and the rest of a path
SPECIAL = r"[^\w/.+@-]"  # in a shell
WORD = r"""(?<![^\s;&|<>(=])(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|<>()="'\\])+"""


def never(_folder: str, _rest: str) -> bool:
    return False


def moved(path: str, moves: Moves, stays: Stays) -> tuple[str, str] | None:
    """The new folder and the rest, for a path that leads into one of the folders, by a link too."""
    parts = path.split("/")
    for end in range(2, len(parts) + 1) if os.path.isabs(path) and "\0" not in path else []:
        real = os.path.realpath("/".join(parts[:end]))
        if any(paths.within(real, folder) for folder in moves):
            whole = "/".join([real, *parts[end:]])
            folder = max((folder for folder in moves if paths.within(whole, folder)), key=len)
            rest = whole.removeprefix(folder)
            return None if moves[folder] == folder or stays(folder, rest) else (moves[folder], rest)
    return None


def in_text(text: str, moves: Moves, stays: Stays = never) -> str:
    """Those that are spelled out. Nothing is known of the text's quoting, so a name that needs any is left."""

    def move(found: re.Match[str]) -> str:
        folder, rest = found.groups()
        is_plain = set(re.findall(SPECIAL, moves[folder])) <= set(folder)
        return moves[folder] + rest if is_plain and not stays(folder, rest) else found[0]

    folders = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    return re.sub(rf"""(?<![\w./-])({folders})((?:/[^\s:;&|<>()'"]*)?)(?![\w.-])""", move, text)


def in_value(value: str, moves: Moves, stays: Stays = never) -> str:
    """A variable's, which may be a list of paths."""
    entries = ["".join(moved(entry, moves, stays) or [entry]) for entry in value.split(os.pathsep)]
    return in_text(os.pathsep.join(entries), moves, stays)


def in_command(command: str, env: Mapping[str, str], moves: Moves, stays: Stays = never) -> str:
    """Each word that the shell would expand to such a path."""

    def move(found: re.Match[str]) -> str:
        word = found[0]
        text = "".join(shlex.split(re.sub(r"^~(?=/|$)", "$HOME", word)))
        path = text if word.startswith("'") else string.Template(text).safe_substitute(env)
        if re.search("[$`]", path) or not (new := moved(path, moves, stays)):
            return word
        folder, rest = new
        if word.endswith(("'", '"')):
            return shlex.quote(folder + rest)
        return shlex.quote(folder) + re.sub(r"[^\w/.+@*?\[\]{},:-]", r"\\\g<0>", rest)  # a glob stays one

    return in_text(re.sub(WORD, move, command), moves, stays)
