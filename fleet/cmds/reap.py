from fleet.cmds import common, quick


@common.command
@common.dry_run
def main(dry_run: bool) -> None:
    """End unattended turns that churn, close fleet's own finished processes, and notify.

    It never ends a process that a person started, attached to or typed into. Reads no stdin.

    \b
    Example:
      fleet reap --dry-run
    """
    quick.sweep_step("reap", dry_run)
