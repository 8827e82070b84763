import click

from fleet.cmds import common
from fleet.cmds.judging import run
from fleet.model.remote import OracleOrder


@common.serves(OracleOrder, run)
@common.command
@common.sessions
@click.option("--again", is_flag=True, help="Judge the present tree again.")
@click.option("--accept", is_flag=True, help="Turn blocked into done, as your decision.")
def main(words: tuple[str, ...], again: bool, accept: bool) -> None:
    """Judge whether a session has met its goal. Each finished turn is judged once, and every record is printed again.

    The checks run the agent's code as you, outside Claude Code's permissions. So the protected paths are
    compared first, and if they have changed no check runs. A done whose tree has changed since lapses.

    \b
    Example:
      fleet-watch | fleet-oracle | fleet-drive
    """
    if again and accept:
        raise click.UsageError("give one of --again and --accept")
    run({"sessions": list(words), "again": again, "accept": accept})
