from fleet.cmds import acting, common
from fleet.model.remote import Order
from fleet.night import drive
from fleet.sessions.choose import Piped
from fleet.store import goals


def has_goal(piped: Piped) -> bool:
    return piped.has_goal if piped.host else goals.get(piped.id) is not None


def run(order: Order) -> None:
    acting.each("drive", order, drive.drive, actor="auto", only=has_goal)


@common.serves(Order, run)
@common.command
@common.sessions
@common.dry_run
def main(words: tuple[str, ...], dry_run: bool) -> None:
    """Send a session with a goal its next prompt. Its verdict must be progress, or a rejection with a retry left.

    It needs the setting drive.enabled and the goal's --drive. A cycle that has to wait stays queued as a
    job. It passes over piped sessions without a goal. The hooks and the sweep do the same by themselves.

    \b
    Example:
      fleet-scan | fleet-state | fleet-oracle | fleet-drive
    """
    run({"sessions": list(words), "dry_run": dry_run})
