import click

from fleet.actions import visit
from fleet.cmds import acting, common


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
    acting.each("attach", words, dry_run, lambda act: visit.attach(act, watch, background), alone=not background)
