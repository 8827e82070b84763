"""`fleet --help`, and the answer to a verb that does not exist. Each verb's line comes from its own help."""

import ast
import re
import textwrap
from pathlib import Path

from fleet.agents.claude import hooks
from fleet.setup import verbs
from fleet.system import programs
from fleet.system.errors import Misuse

COLUMNS = 80
INTRODUCTION = """\
Usage: fleet [--since WHEN] [--dir DIR] [--grep TEXT] [--all]
       fleet VERB [ARG]...
       fleet help [VERB]

  Watch and steer many Claude Code sessions at once. Alone, it shows the table
  of sessions, and takes the options of fleet-scan. With a verb it runs
  fleet-VERB, whose records are formatted on a terminal and stay JSON in a pipe."""
FIRST_STEPS = """\
Example:
  fleet demo
  fleet install && fleet doctor
  fleet help send"""
CONVENTIONS = {
    "Sessions": "A SESSION is an id, a unique prefix of four or more characters, a name, HOST:NAME, or `.` for the "
    "calling session or else the only one in or below this directory. Without one, a command that needs sessions "
    "takes them from the records on stdin.",
    "Exit status": "0 if all went well, 1 if something was refused or failed, and 2 for wrong usage.",
}


def description(verb: str) -> str:
    """What its help says after the usage. It is read from the source, as importing every command takes 0.5 s."""
    source = Path(__file__).with_name(f"{verb.replace('-', '_')}.py")
    if source.exists():
        definitions = ast.parse(source.read_bytes()).body
        (main,) = (one for one in definitions if isinstance(one, ast.FunctionDef) and one.name == "main")
        return ast.get_docstring(main) or ""
    whole = hooks.USAGE if verb == "hook" else programs.output([programs.sibling(f"fleet-{verb}"), "--help"])
    return whole.partition("\n\n")[2]


def first_sentence(text: str) -> str:
    return re.split(r"\.(?: |$)", " ".join(text.split()), maxsplit=1)[0]


def overview(summaries: dict[str, str]) -> str:
    """The help of `fleet` itself, given a line for each verb."""
    width = max(map(len, verbs.ALL))
    paragraphs = [INTRODUCTION]
    for job, its_verbs in verbs.BY_JOB.items():
        lines = [f"  {verb:{width}}  {summaries[verb]}" for verb in its_verbs]
        wrapped = [textwrap.fill(line, COLUMNS, subsequent_indent=" " * (width + 4)) for line in lines]
        paragraphs.append("\n".join([f"{job}:", *wrapped]))
    return "\n\n".join([*paragraphs, FIRST_STEPS])


def help_text() -> str:
    return overview({verb: first_sentence(description(verb)) for verb in verbs.ALL})


def no_such_verb(word: str) -> Misuse:
    meant = verbs.meant_by(word)
    if not meant:
        return Misuse(f"no such verb: {word}", "fleet --help")
    if meant == ["fleet"]:
        return Misuse(f'no such verb: {word}. Did you mean "fleet" alone? It shows the table of sessions.')
    choices = " or ".join(f'"{command}"' for command in meant)
    return Misuse(f"no such verb: {word}. Did you mean {choices}?")
