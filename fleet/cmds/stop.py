from fleet.actions import end
from fleet.cmds import acting, common


@common.command
@common.sessions
@common.dry_run
def main(words: tuple[str, ...], dry_run: bool) -> None:
    """End the running turn, as Esc does.

    \b
    Example:
      fleet-scan | fleet-state --only stalled | fleet-stop
    """
    acting.each("stop", words, dry_run, end.stop)
