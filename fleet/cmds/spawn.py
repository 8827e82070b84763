from functools import partial
from typing import BinaryIO

import click

from fleet import terminals
from fleet.agents.claude import prompts
from fleet.cmds import acting, common, goal_options
from fleet.model.goal import Terms
from fleet.model.remote import SpawnOrder
from fleet.night import spawn
from fleet.sessions import hosts
from fleet.setup import config


def run(order: SpawnOrder) -> None:
    acting.emit(spawn.run(order, config.load()))


@common.serves(SpawnOrder, run)
@common.command
@click.argument("extra", metavar="[-- CLAUDE_ARG...]", nargs=-1)
@click.option("-m", "--message", metavar="TEXT", help="The first prompt.")
@click.option("--file", type=click.File("rb"), help="Read it from a UTF-8 file, or with - from stdin.")
@click.option("--name", help="The name of the session.")
@click.option("--dir", "folder", metavar="DIRECTORY", default=".", help="Where it works. Default: here.")
@click.option("--worktree", is_flag=True, help="Work in a new git worktree, cut from the local HEAD.")
@click.option("--setup", metavar="CMD", help="A shell command that makes that worktree ready, such as npm ci.")
@click.option(
    "--terminal",
    type=click.Choice(list(terminals.NAMED), case_sensitive=False),
    metavar="NAME",
    help=f"One of {', '.join(terminals.NAMED)}. Default: the one that you are in, else tmux.",
)
@click.option("--account", metavar="DIR", help="One of scan.config_dirs, by its path or short name.")
@click.option("--host", metavar="NAME", help="Start it on this ssh host, where --dir is then read.")
@goal_options.add
@common.dry_run
def main(
    extra: tuple[str, ...],
    message: str | None,
    file: BinaryIO | None,
    name: str | None,
    folder: str,
    worktree: bool,
    setup: str | None,
    terminal: str | None,
    account: str | None,
    host: str | None,
    dry_run: bool,
    terms: Terms,
) -> None:
    """Start a new session, without taking the focus. It runs `spawn.command`, and a goal is its first task.

    \b
    Example:
      fleet-spawn --name docs --worktree -m "Update the README" -- --model opus
    """
    if extra and not extra[0].startswith("-"):
        raise click.UsageError("a prompt goes after -m, and only flags for the agent after --")
    if file and message is not None:
        raise click.UsageError("give one of -m and --file")
    if terms and "goal" not in terms:
        raise click.UsageError("the options of a goal need --goal")
    if setup and not worktree:
        raise click.UsageError("--setup needs --worktree")
    order: SpawnOrder = {
        "dry_run": dry_run,
        "text": acting.prompt(common.read_text(file, prompts.MAX_BYTES) if file else message),
        "name": name,
        "dir": folder,
        "worktree": worktree,
        "setup": setup,
        "terminal": terminal,
        "account": account,
        "terms": terms,
        "arguments": list(extra),
    }
    if host:
        acting.on_host(host, None, "spawn", partial(hosts.ask, host, "spawn", order))
    else:
        run(order)
