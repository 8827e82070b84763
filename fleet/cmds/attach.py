from functools import partial

import click

from fleet.actions.results import Outcome, result
from fleet.cmds import acting, common
from fleet.model.event import Result
from fleet.model.remote import AttachOrder
from fleet.night import person
from fleet.sessions import hosts
from fleet.system import programs
from fleet.system.errors import FleetError


def over_ssh(order: AttachOrder, host: str, target: acting.Target) -> list[Result]:
    if order["background"] or order["dry_run"]:
        return acting.forward("attach", order, host, target)
    if not programs.terminal():
        raise FleetError("there is no terminal here to attach", f"fleet-attach {host}:{target.id}")
    hosts.attach(host, target.id, order["watch"])
    return [result(target.id, "attach", Outcome("ssh", "attached"))]


def run(order: AttachOrder) -> None:
    alone = not order["background"]
    acting.each("attach", order, lambda act: person.attach(act, order), alone=alone, remotely=partial(over_ssh, order))


@common.serves(AttachOrder, run)
@common.command
@common.sessions
@click.option("--watch", is_flag=True, help="Only look, and leave its automation running.")
@click.option("--background", is_flag=True, help="Reopen dead sessions in tmux, and stay here.")
@common.dry_run
def main(words: tuple[str, ...], watch: bool, background: bool, dry_run: bool) -> None:
    """Go to a session and take it over. A dead one is reopened first.

    \b
    Example:
      fleet-scan | jq -c 'select(.ended == "lost")' | fleet-attach --background
    """
    run({"sessions": list(words), "dry_run": dry_run, "watch": watch, "background": background})
