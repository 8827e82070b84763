from fleet import Json
from fleet.actions import goal
from fleet.cmds import acting, common
from fleet.store import database as store


def has_goal(record: Json) -> object:
    return record.get("goal") if record.get("host") else store.get(record["id"], "goal")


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
    acting.each("drive", words, dry_run, goal.drive, actor="auto", only=has_goal)
