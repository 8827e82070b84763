import time

import click

from fleet.cmds import common
from fleet.model.remote import ShowQuery
from fleet.model.rules import state
from fleet.sessions import choose, hosts
from fleet.setup import config
from fleet.system import records, text
from fleet.views import detail


def run(query: ShowQuery) -> None:
    settings = config.load()
    view = detail.conversation if query["log"] else detail.page
    for session in choose.sessions(settings, query["sessions"]):
        if session["host"]:
            page, complaint = hosts.run(session["host"], "show", {**query, "sessions": [session["id"]]}, [], 60)
            records.show([text.visible(page or complaint).rstrip()])
        else:
            records.show(view(state.add(session, settings, time.time()), text.colourful()))


@common.serves(ShowQuery, run)
@common.command
@common.sessions
@click.option("--log", is_flag=True, help="Print the whole conversation.")
def main(words: tuple[str, ...], log: bool) -> None:
    """Show a session in full: its state, whole request, last prompt and last reply.

    \b
    Example:
      fleet-show api --log | less -R
    """
    run({"sessions": list(words), "log": log})
