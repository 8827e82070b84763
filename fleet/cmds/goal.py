from typing import Any

import click

from fleet.actions import goal as goals
from fleet.cmds import acting, common, goal_options


@common.command
@common.sessions
@goal_options.add
@click.option("--clear", is_flag=True, help="Remove the goal.")
@common.dry_run
def main(words: tuple[str, ...], clear: bool, dry_run: bool, **options: Any) -> None:
    """Bind a goal to a session, or without --goal amend the one that it has. Sends no prompt.

    It notes the tree as it is now, and your PATH and virtual environment for the checks.

    \b
    Example:
      fleet-goal api --goal "Fix the login test" --check "pytest -q" --protect tests
    """
    given = goal_options.given(options)
    if bool(given) == clear:
        raise click.UsageError("give --goal or other options of a goal, or else --clear alone")
    acting.each("goal", words, dry_run, goals.clear if clear else lambda act: goals.bind(act, given))
