"""What the commands share: the error handler and the kinds of option."""

from collections.abc import Callable
from typing import Any, BinaryIO

import click

from fleet import errors, state, times


class Command(click.Command):
    def invoke(self, ctx: click.Context) -> None:
        errors.run(lambda: click.Command.invoke(self, ctx))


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
    from fleet.claude import prompts

    try:
        return None if text is None else prompts.prepare(text, slash)
    except errors.FleetError as error:
        raise errors.Misuse(str(error)) from None
