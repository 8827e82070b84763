import click

from fleet.cmds import acting, common
from fleet.model.remote import KillOrder
from fleet.night import person


def run(order: KillOrder) -> None:
    acting.each("kill", order, lambda act: person.kill(act, order["discard_draft"]), needs_store=False)


@common.serves(KillOrder, run)
@common.command
@common.sessions
@click.option("--discard-draft", is_flag=True, help="End it even if it has a draft that fleet cannot save.")
@common.dry_run
def main(words: tuple[str, ...], discard_draft: bool, dry_run: bool) -> None:
    """End a session's process, and keep its conversation. It sends SIGTERM, and SIGKILL if that does not do.

    A draft in its box goes into the result and the log.

    \b
    Example:
      fleet-kill api
    """
    run({"sessions": list(words), "dry_run": dry_run, "discard_draft": discard_draft, "unless_draft": False})
