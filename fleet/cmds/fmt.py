import click

from fleet.cmds import common
from fleet.setup import config
from fleet.views import formats


@common.command
@click.option("--all", "unfolded", is_flag=True, help="List every dead session, not a count.")
def main(unfolded: bool) -> None:
    """Show the records on stdin as a table. It is as wide as the terminal or $COLUMNS.

    \b
    Example:
      fleet-scan --all | fleet-state | fleet-fmt --all
    """
    formats.show(config.load(), unfolded)
