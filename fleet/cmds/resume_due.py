from fleet.cmds import common, step
from fleet.night import due


@common.command
@common.dry_run
def main(dry_run: bool) -> None:
    """Run the jobs that are due, after a fresh look at each session. Reads no stdin.

    \b
    Example:
      fleet resume-due --dry-run
    """
    step.of_sweep("due", due.run, dry_run)
