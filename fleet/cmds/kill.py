from functools import partial

import click

from fleet.cmds import acting, common
from fleet.model.remote import KillOrder
from fleet.night import person


def run(order: KillOrder) -> None:
    kill = partial(person.kill, discard_draft=order["discard_draft"], unless_draft=order["unless_draft"])
    acting.each("kill", order, kill, needs_store=False)


@common.serves(KillOrder, run)
@common.command
@common.sessions
@click.option("--discard-draft", is_flag=True, help="End it even if it has a draft that fleet cannot save.")
@click.option("--unless-draft", is_flag=True, help="Leave it running if it has a draft, or may have one.")
@common.dry_run
def main(words: tuple[str, ...], discard_draft: bool, unless_draft: bool, dry_run: bool) -> None:
    """End a session's process, and keep its conversation. It sends SIGTERM, and SIGKILL if that does not do.

    A draft in its box goes into the result and the log.

    \b
    Example:
      fleet-kill api
    """
    if discard_draft and unless_draft:
        raise click.UsageError("give one of --discard-draft and --unless-draft")
    run({"sessions": list(words), "dry_run": dry_run, "discard_draft": discard_draft, "unless_draft": unless_draft})
