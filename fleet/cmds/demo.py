import time

import click

from fleet.agents.claude import demo
from fleet.backlog import demo as demo_backlog
from fleet.cmds import common
from fleet.model.rules import state
from fleet.sessions import piped
from fleet.setup import config
from fleet.system import records, text
from fleet.views import breakfast


@common.command
@click.option("--report", is_flag=True, help="Show the report of its night.")
def main(report: bool) -> None:
    """Print a made-up fleet in every state, with a backlog. No command ever acts on it.

    \b
    Example:
      fleet-demo | fleet-fmt
    """
    now = time.time()
    tasks = demo_backlog.records(now)
    if report:
        records.show(["DEMO: this night is made up"])
        records.show(breakfast.page(tasks, [], [], 16 * 3600, text.columns(), text.colourful()))
        return
    sessions = [
        {**record, **state.of(piped.session_from(record), config.defaults(), now)} for record in demo.records(now)
    ]
    sessions[-1]["backlog"] = tasks  # so that each line is a session's
    records.emit_all(sessions)
