import time

import click

from fleet.cmds import common
from fleet.model.rules import state
from fleet.sessions import choose, hosts
from fleet.setup import config
from fleet.system import records, text
from fleet.views import detail


@common.command
@common.sessions
@click.option("--log", is_flag=True, help="Print the whole conversation.")
def main(words: tuple[str, ...], log: bool) -> None:
    """Show a session in full: its state, whole request, last prompt and last reply.

    \b
    Example:
      fleet-show api --log | less -R
    """
    settings = config.load()
    view = detail.conversation if log else detail.page
    for session in choose.sessions(settings, words):
        if host := session.get("host"):
            page, complaint = hosts.run(host, "show", common.passed(words=[session["id"]]), [], 60)
            records.show([text.visible(page or complaint).rstrip()])
            continue
        records.show(view(state.add(session, settings, time.time()), text.colourful()))
