from fleet.cmds import acting, common
from fleet.setup import config, install


@common.command
@common.dry_run
def main(dry_run: bool) -> None:
    """Take out what fleet-install set up, and cancel the jobs. It says which data it keeps.

    \b
    Example:
      fleet uninstall --dry-run
    """
    for result in install.uninstall(config.load(), dry_run):
        acting.emit(result)
