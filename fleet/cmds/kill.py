from fleet.cmds import acting, common
from fleet.model.remote import Order
from fleet.night import person


def run(order: Order) -> None:
    acting.each("kill", order, person.kill)


@common.serves(Order, run)
@common.command
@common.sessions
@common.dry_run
def main(words: tuple[str, ...], dry_run: bool) -> None:
    """End the process: SIGTERM, and SIGKILL if that does not do. The conversation stays.

    \b
    Example:
      fleet-kill api
    """
    run({"sessions": list(words), "dry_run": dry_run})
