import click

from fleet.actions import answer
from fleet.cmds import acting, common
from fleet.model.remote import DenyOrder


def run(order: DenyOrder, gate: str | None = None) -> None:
    acting.each("deny", order, lambda act: answer.deny(act, order["message"]), gate=gate, needs_store=False)


@common.serves(DenyOrder, run)
@common.command
@common.sessions
@click.option("--gate", metavar="ID", help="Deny only the request with this `gate.id`.")
@click.option("-m", "--message", metavar="TEXT", help="What to do instead. Without it, the turn ends.")
@common.dry_run
def main(words: tuple[str, ...], gate: str | None, message: str | None, dry_run: bool) -> None:
    """Deny a request, or close a dialog.

    \b
    Example:
      fleet-deny api -m "Use make migrate"
    """
    acting.prompt(message)  # which refuses one that could not be sent
    run({"sessions": list(words), "dry_run": dry_run, "message": message}, gate)
