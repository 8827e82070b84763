from fleet import acting, store
from fleet.actions import goal
from fleet.cmds import common


@common.command
@common.sessions
@common.dry_run
def main(words: tuple[str, ...], dry_run: bool) -> None:
    """Send the next cycle's prompt to each session whose verdict is progress.

    It needs the setting drive.enabled and the goal's --drive. It passes over piped sessions without a goal.

    \b
    Example:
      fleet-scan | fleet-state | fleet-oracle | fleet-drive
    """
    acting.each("drive", words, dry_run, goal.drive, actor="auto", only=lambda session: store.get(session, "goal"))
