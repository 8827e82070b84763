import time

from fleet.agents.claude import demo
from fleet.backlog import demo as demo_backlog
from fleet.cmds import common
from fleet.model.rules import state
from fleet.sessions import piped
from fleet.setup import config
from fleet.system import records


@common.command
def main() -> None:
    """Print a made-up fleet in every state, and a backlog. No command ever acts on it.

    \b
    Example:
      fleet-demo | fleet-fmt
    """
    now = time.time()
    for record in demo.records(now):
        records.emit({**record, **state.of(piped.session_from(record), config.defaults(), now)})
    records.emit_all(demo_backlog.records(now))
