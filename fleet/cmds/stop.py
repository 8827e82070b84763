from fleet.cmds import acting, common
from fleet.model.remote import Order
from fleet.night import person


def run(order: Order) -> None:
    acting.each("stop", order, person.stop, needs_store=False)


@common.serves(Order, run)
@common.command
@common.sessions
@common.dry_run
def main(words: tuple[str, ...], dry_run: bool) -> None:
    """End the running turn, as Esc does.

    \b
    Example:
      fleet-scan | fleet-state --only stalled | fleet-stop
    """
    run({"sessions": list(words), "dry_run": dry_run})
