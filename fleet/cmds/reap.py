from fleet.cmds import common, step
from fleet.night import reap


@common.command
@common.dry_run
def main(dry_run: bool) -> None:
    """End turns that churn, close finished processes, and notify. The turns are unattended, the processes fleet's own.

    It never ends a process that a person started, attached to or typed into. Reads no stdin.

    \b
    Example:
      fleet reap --dry-run
    """
    step.of_sweep("reap", reap.run, dry_run)
