"""What the commands share: the error handler and the kinds of option."""

import json
import sys
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

import click

from fleet import Json
from fleet.model.rules import state
from fleet.setup import config
from fleet.system import errors, times


class Command(click.Command):
    def invoke(self, ctx: click.Context) -> None:
        def work() -> None:
            if config.REMOTE == "options":  # they come first on stdin, already parsed
                given = json.loads(sys.stdin.buffer.readline())
                if strange := [name for name, value in given.items() if value and name not in ctx.params]:
                    raise errors.Misuse(f"this older fleet does not know the option {strange[0]}; upgrade it")
                ctx.params |= {name: value for name, value in given.items() if name in ctx.params}
            click.Command.invoke(self, ctx)

        errors.run(work)


def command(function: Callable[..., None]) -> click.Command:
    versioned = click.version_option(package_name="fleet-toolkit", message="fleet %(version)s", hidden=True)
    settings = {"help_option_names": ["-h", "--help"]}
    return click.command(cls=Command, context_settings=settings)(versioned(function))


def states(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if wrong := [name for name in names if name not in state.STATES]:
        raise ValueError(f"{wrong[0]!r} is not one of {', '.join(state.STATES)}")
    return names


def parsed(name: str, parse: Callable[[str], object], metavar: str, **options: Any) -> Callable[[Any], Any]:
    """An option whose text `parse` turns into a value, or rejects with a ValueError."""

    def convert(_context: click.Context, _option: click.Parameter, text: str | None) -> object:
        try:
            return None if text is None else parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return click.option(name, metavar=metavar, callback=convert, show_default=True, **options)


def duration(name: str, **options: Any) -> Callable[[Any], Any]:
    return parsed(name, times.duration, "DURATION", **options)


sessions = click.argument("words", metavar="[SESSION]...", nargs=-1)
folder = click.option(
    "--dir",
    "folder",
    type=click.Path(exists=False, file_okay=False),
    help="Only sessions in this directory, below it or in its worktrees.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Check and say what would happen, but change nothing.")


def read_text(file: BinaryIO, limit: int) -> str:
    """A file's text, or enough of it to show that it is past the limit."""
    data = file.read(limit + 4)
    try:
        return data.decode("utf-8-sig", "strict" if len(data) < limit + 4 else "replace")
    except UnicodeError:
        raise click.UsageError(f"{file.name} is not UTF-8 text") from None


def prompt(text: str | None, slash: bool = False) -> str | None:
    from fleet.agents.claude import prompts

    try:
        return None if text is None else prompts.prepare(text, slash)
    except errors.FleetError as error:
        raise errors.Misuse(str(error)) from None


def passed(**changes: object) -> Json:
    """This command's options, for the same command on a host."""
    return click.get_current_context().params | changes


def with_hosts(names: Sequence[str]) -> Json:
    return config.load() | ({"scan.hosts": list(names)} if names else {})


def gathered(
    verb: str, words: Sequence[str], names: Sequence[str], here: Callable[[list[str] | None], list[Json]]
) -> list[Json]:
    """A command's records from every machine or, for named sessions, from theirs."""
    from fleet.sessions import choose, everywhere

    settings = with_hosts(names)
    if not words:
        remote = everywhere.ask(settings, verb, passed(hosts=()))
        return [*here(None), *remote]
    ids: dict[str | None, list[str]] = {}
    for session in choose.sessions(settings, words):
        ids.setdefault(session["host"], []).append(session["id"])
    found = here(ids.pop(None, []))
    for host, there in ids.items():
        found += everywhere.ask(settings | {"scan.hosts": [host]}, verb, passed(hosts=(), words=there))
    return found


hosts = click.option("--host", "hosts", metavar="NAME", multiple=True, help="An ssh host, in place of scan.hosts.")
