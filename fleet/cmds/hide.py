import click

from fleet.cmds import acting, common
from fleet.model.remote import HideOrder
from fleet.night import person


def run(order: HideOrder) -> None:
    acting.each("hide", order, lambda act: person.hide(act, order))


@common.serves(HideOrder, run)
@common.command
@common.sessions
@click.option("--undo", is_flag=True, help="Show it again.")
@click.option("--forget", is_flag=True, help="Also cancel its jobs, and remove its text from fleet's files.")
@common.dry_run
def main(words: tuple[str, ...], undo: bool, forget: bool, dry_run: bool) -> None:
    """Leave a session out of scans until it needs a person. No conversation is ever deleted.

    \b
    Example:
      fleet-scan | fleet-state --only gone | fleet-hide
    """
    if undo and forget:
        raise click.UsageError("--undo and --forget contradict each other")
    run({"sessions": list(words), "dry_run": dry_run, "undo": undo, "forget": forget})
