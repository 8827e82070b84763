import os
import uuid
from typing import Any

import click

from fleet import terminals
from fleet.actions import act, spawn
from fleet.cmds import acting, common, goal_options
from fleet.setup import config


@common.command
@click.argument("extra", metavar="[-- CLAUDE_ARG...]", nargs=-1)
@click.option("-m", "--message", metavar="TEXT", help="The first prompt.")
@click.option("--name", help="The name of the session.")
@click.option("--dir", "folder", metavar="DIRECTORY", default=".", help="Where it works. Default: here.")
@click.option("--worktree", is_flag=True, help="Work in a new git worktree.")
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
    name: str | None,
    folder: str,
    worktree: bool,
    terminal: str | None,
    account: str | None,
    host: str | None,
    dry_run: bool,
    **options: Any,
) -> None:
    """Start a new session with `spawn.command`, without taking the focus. A goal is its first task.

    \b
    Example:
      fleet-spawn --name docs --worktree -m "Update the README" -- --model opus
    """
    if extra and not extra[0].startswith("-"):
        raise click.UsageError("a prompt goes after -m, and only flags for claude after --")
    if (goal := goal_options.given(options)) and "goal" not in goal:
        raise click.UsageError("the options of a goal need --goal")
    settings, text = config.load(), common.prompt(message)
    if host:
        acting.forward("spawn", "spawn", {"host": host}, common.passed(host=None))
        return
    where = {"cwd": os.path.abspath(os.path.expanduser(folder)), "account": spawn.account_for(settings, account)}
    new = act.Act(settings, {"id": str(uuid.uuid4())} | where, dry_run=dry_run)
    outcome = act.perform(new, lambda _: spawn.spawn(new, text, name, worktree, extra, goal, terminal), exists=False)
    acting.emit_result(act.report(new.id, "spawn", outcome, "human", dry_run))
