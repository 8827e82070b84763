import click

from fleet import acting, config, install
from fleet.cmds import common


@common.command
@click.option("--uninstall", is_flag=True, help="Remove what fleet installed, and nothing else.")
@common.dry_run
def main(uninstall: bool, dry_run: bool) -> None:
    """Add fleet's hooks to Claude Code's settings, and install the shell completions.

    \b
    Example:
      fleet install --dry-run
    """
    for result in install.run(config.load(), uninstall, dry_run):
        acting.emit(result)
