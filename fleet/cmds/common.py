"""What the commands share: the error handler, the way in for another machine, and the kinds of option."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO, NoReturn, TypeVar

import click

from fleet.model.rules.state import STATES
from fleet.model.session import State
from fleet.model.settings import Settings
from fleet.sessions import protocol
from fleet.setup import config
from fleet.system import errors, times

R = TypeVar("R")
Callback = Callable[..., None]


class Command(click.Command):
    serve: Callable[[], None] | None = None

    def __call__(self, *_args: object, **_options: object) -> NoReturn:
        """In place of click's own, so that reading the options and printing the help have the same handler."""
        errors.run(lambda: self.carry_out(sys.argv[1:]))

    def carry_out(self, arguments: list[str]) -> None:
        if self.serve and arguments == [protocol.FLAG]:
            self.serve()
            return
        try:
            with self.make_context(os.path.basename(sys.argv[0]), arguments) as context:
                refuse_stray_bytes(context)
                self.invoke(context)
        except click.exceptions.Exit as ending:
            errors.fail(ending.exit_code)
        except click.ClickException as error:
            errors.fail(error.exit_code)
            error.show()


def refuse_stray_bytes(context: click.Context) -> None:
    """Python passes bytes that are not UTF-8 on as lone surrogates, which only a path can hold."""
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        texts = [one for one in (value if isinstance(value, tuple) else [value]) if isinstance(one, str)]
        if not isinstance(parameter.type, click.Path) and re.search("[\ud800-\udfff]", "".join(texts)):
            raise click.BadParameter("it is not UTF-8 text", context, parameter)


def command(function: Callback) -> Command:
    versioned = click.version_option(package_name="fleet-toolkit", message="fleet %(version)s", hidden=True)
    settings = {"help_option_names": ["-h", "--help"]}
    return click.command(cls=Command, context_settings=settings)(versioned(function))


def serves(kind: type[R], run: Callable[[R], None]) -> Callable[[Command], Command]:
    """Let another machine's fleet hand `run` a request of this kind."""

    def add(to: Command) -> Command:
        to.serve = lambda: run(protocol.unpack(sys.stdin.buffer.readline(), kind.__annotations__))
        return to

    return add


def states(text: str) -> list[State]:
    names = [name.strip().lower() for name in text.split(",")]
    if wrong := [name for name in names if name not in STATES]:
        raise ValueError(f"{wrong[0]!r} is not one of {', '.join(STATES)}")
    return [state for state in STATES if state in names]


def parsed(
    name: str,
    parse: Callable[[str], object],
    metavar: str,
    help: str,
    default: str | None = None,
    required: bool = False,
) -> Callable[[Callback], Callback]:
    """An option whose text `parse` turns into a value, or rejects with a ValueError."""

    def convert(_context: click.Context, _option: click.Parameter, text: str | None) -> object:
        try:
            return None if text is None else parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    option = partial(click.option, name, metavar=metavar, callback=convert, help=help, required=required)
    return option(default=default, show_default=True) if default else option()


def duration(name: str, help: str, default: str | None = None) -> Callable[[Callback], Callback]:
    return parsed(name, times.duration, "DURATION", help, default)


sessions = click.argument("words", metavar="[SESSION]...", nargs=-1)
tasks = click.argument("task_words", metavar="[TASK]...", nargs=-1)
folder = click.option(
    "--dir",
    "folder",
    type=click.Path(exists=False, file_okay=False),
    help="Only sessions in this directory, below it or in its worktrees.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Check and say what would happen, but change nothing.")
hosts = click.option("--host", "hosts", metavar="NAME", multiple=True, help="An ssh host, in place of scan.hosts.")


def read_text(file: BinaryIO, limit: int) -> str:
    """A file's text, or enough of it to show that it is past the limit."""
    data = file.read(limit + 4)
    try:
        return data.decode("utf-8-sig", "strict" if len(data) < limit + 4 else "replace")
    except UnicodeError:
        raise click.UsageError(f"{file.name} is not UTF-8 text") from None


def with_hosts(names: Sequence[str]) -> Settings:
    settings = config.load()
    return {**settings, "scan.hosts": list(names)} if names else settings
