import click

from fleet.actions import answer
from fleet.cmds import acting, common


@common.command
@common.sessions
@click.option("-m", "--message", metavar="TEXT", help="What to do instead. Without it, the turn ends.")
@common.dry_run
def main(words: tuple[str, ...], message: str | None, dry_run: bool) -> None:
    """Deny a request, or close a dialog.

    \b
    Example:
      fleet-deny api -m "Use make migrate"
    """
    common.prompt(message)
    acting.each("deny", words, dry_run, lambda act: answer.deny(act, message))
