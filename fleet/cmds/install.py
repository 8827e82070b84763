import click

from fleet.cmds import acting, common
from fleet.setup import config, install


@common.command
@click.option(
    "--scheduler", type=click.Choice(["launchd", "systemd", "cron", "none"]), help="Default: the first that is there."
)
@click.option("--uninstall", is_flag=True, help="Remove what fleet installed, and nothing else.")
@common.dry_run
def main(scheduler: str | None, uninstall: bool, dry_run: bool) -> None:
    """Add fleet's hooks to Claude Code's settings, and set up the completions and the scheduler.

    \b
    Example:
      fleet install --dry-run
    """
    settings = config.load()
    for result in install.uninstall(settings, dry_run) if uninstall else install.install(settings, scheduler, dry_run):
        acting.emit(result)
