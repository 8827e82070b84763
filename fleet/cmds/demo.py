import time

from fleet.cmds import common
from fleet.model.rules import state
from fleet.sessions import demo
from fleet.setup import config
from fleet.system import records


@common.command
def main() -> None:
    """Print a made-up fleet in every state. No command ever acts on it.

    \b
    Example:
      fleet-demo | fleet-fmt
    """
    now = time.time()
    records.emit_all(state.add(session, config.defaults(), now) for session in demo.sessions(now))
