from fleet.cmds import acting, common
from fleet.setup import uninstall


@common.command
@common.dry_run
def main(dry_run: bool) -> None:
    """Take out what fleet-install set up, and cancel jobs and tasks.

    It lists the data that it keeps, and prints the command that removes the package.

    \b
    Example:
      fleet uninstall --dry-run
    """
    for result in uninstall.run(dry_run):
        acting.emit(result)
