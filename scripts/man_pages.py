"""Make a man page of each command's --help. The wheel's build runs this.

man_pages.py FOLDER VERSION
"""

import importlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import click

from fleet.agents.claude import hooks
from fleet.cmds import manual
from fleet.setup import verbs

ROOT = Path(__file__).resolve().parent.parent
UNWRAPPED = 10_000  # columns
# roff would obey the first, and typeset the others so that a copied command no longer runs.
ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"})
FILES = """\
Files:
  ~/.config/fleet/config.toml  The settings. A variable FLEET_SECTION_KEY overrides one.
  ~/.local/state/fleet  Jobs, goals, tasks and their worktrees, and the logs.
  ~/.cache/fleet  What scans have read. It is safe to delete."""


def help_of(verb: str) -> str:
    """From the source, as nothing is installed during a build."""
    script = ROOT / f"bin/fleet-{verb}"
    if script.exists():
        return subprocess.check_output(["sh", script, "--help"], encoding="utf-8")
    if verb == "hook":
        return hooks.USAGE
    command = importlib.import_module(f"fleet.cmds.{verb.replace('-', '_')}").main
    context = click.Context(command, info_name=f"fleet-{verb}", terminal_width=UNWRAPPED, **command.context_settings)
    return command.get_help(context)


def summary(help_text: str) -> str:
    return manual.first_sentence(help_text.partition("\n\n")[2])


def escaped(text: str) -> str:
    plain = re.sub(r"[^ -~]", lambda found: f"\\[u{ord(found[0]):04X}]", text.translate(ESCAPES))
    return f"\\&{plain}" if plain.startswith(".") else plain


def prose(text: str) -> str:
    """As one line, with each `name` in bold."""
    parts = " ".join(text.split()).split("`")
    return "".join(f"\\fB{escaped(part)}\\fR" if number % 2 else escaped(part) for number, part in enumerate(parts))


def as_typed(lines: list[str]) -> list[str]:
    return [".nf", *(escaped(line.strip()) for line in lines), ".fi"]


def definitions(lines: list[str]) -> Iterator[str]:
    """A term starts a line at two spaces. Its meaning follows a wider gap, and may go on below."""
    for entry in re.split(r"\n(?=  \S)", "\n".join(lines)):
        term, *meaning = re.split(r"\s{2,}", entry.strip())
        yield from [".TP", f"\\fB{escaped(term)}\\fR", prose(" ".join(meaning))]


def sections(help_text: str) -> dict[str, list[str]]:
    usage, *paragraphs = help_text.strip().split("\n\n")
    found = {"SYNOPSIS": as_typed(usage.removeprefix("Usage:").splitlines())}
    found |= {name: [] for name in ("DESCRIPTION", "OPTIONS", "VERBS", "EXAMPLES", "FILES")}
    for paragraph in paragraphs:
        first, *rest = paragraph.splitlines()
        title = first.strip().removesuffix(":")
        if title in ("Example", "Examples"):
            found["EXAMPLES"] += as_typed(rest)
        elif title in ("Options", "Files"):
            found[title.upper()] += definitions(rest)
        elif title in verbs.BY_JOB:
            found["VERBS"] += [f".SS {escaped(title)}", *definitions(rest)]
        elif found["DESCRIPTION"]:
            found["DESCRIPTION"] += [".PP", prose(paragraph)]
        else:
            found["DESCRIPTION"] = [prose(paragraph)]
    return found


def related(name: str, help_text: str) -> list[str]:
    """fleet, and the commands that the help names. For fleet itself, all of them."""
    others = [f"fleet-{verb}" for verb in sorted(verbs.ALL)]
    if name == "fleet":
        return others
    return ["fleet", *(other for other in others if other != name and re.search(rf"{other}\b", help_text))]


def page(name: str, help_text: str, version: str) -> str:
    date = time.strftime("%Y-%m-%d", time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))))
    line = summary(help_text)
    found = {"NAME": [f"{escaped(name)} \\- {prose(line[0].lower() + line[1:])}"], **sections(help_text)}
    if name == "fleet" or "SESSION" in "".join(found["SYNOPSIS"]):
        found["SESSIONS"] = [prose(manual.CONVENTIONS["Sessions"])]
    if name != "fleet-hook":
        found["EXIT STATUS"] = [prose(manual.CONVENTIONS["Exit status"])]
    found["SEE ALSO"] = [", ".join(f"\\fB{escaped(other)}\\fR(1)" for other in related(name, help_text))]
    lines = [f'.TH {name.upper()} 1 {date} "fleet {version}" "fleet manual"', ".nh", ".ad l"]
    for heading, body in found.items():
        if body:
            lines += [f".SH {heading}", *body]
    return "\n".join(lines) + "\n"


def write_all(folder: Path, version: str) -> None:
    helps = {verb: help_of(verb) for verb in verbs.ALL}
    overview = manual.overview({verb: summary(help_text) for verb, help_text in helps.items()})
    (folder / "fleet.1").write_text(page("fleet", f"{overview}\n\n{FILES}", version))
    for verb, help_text in helps.items():
        (folder / f"fleet-{verb}.1").write_text(page(f"fleet-{verb}", help_text, version))


if __name__ == "__main__":
    write_all(Path(sys.argv[1]), sys.argv[2])
