from fleet.actions import end
from fleet.cmds import acting, common


@common.command
@common.sessions
@common.dry_run
def main(words: tuple[str, ...], dry_run: bool) -> None:
    """End the process: SIGTERM, and SIGKILL if that does not do. The conversation stays.

    \b
    Example:
      fleet-kill api
    """
    acting.each("kill", words, dry_run, end.kill)
