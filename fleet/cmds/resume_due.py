from fleet.cmds import common, quick


@common.command
@common.dry_run
def main(dry_run: bool) -> None:
    """Run the jobs that are due, after a fresh look at each session. Reads no stdin.

    \b
    Example:
      fleet resume-due --dry-run
    """
    quick.sweep_step("due", dry_run)
