import click

from fleet.cmds import acting, common
from fleet.setup import config, install, uninstall


@common.command
@click.option(
    "--scheduler", type=click.Choice(["launchd", "systemd", "cron", "none"]), help="Default: the first that is there."
)
@click.option("--uninstall", "undo", is_flag=True, help="The same as fleet-uninstall.")
@common.dry_run
def main(scheduler: str | None, undo: bool, dry_run: bool) -> None:
    """Set up the hooks, the completions and the scheduler.

    The hooks go into Claude Code's settings. It is safe to run again, and fleet-uninstall undoes it.

    \b
    Example:
      fleet install --dry-run
    """
    for result in uninstall.run(dry_run) if undo else install.install(config.load(), scheduler, dry_run):
        acting.emit(result)
