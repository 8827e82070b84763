import time

from fleet.cmds import common
from fleet.store import database as store
from fleet.system import records


@common.command
@common.sessions
@common.duration("--since", help="Only events as recent as this.")
@common.hosts
def main(hosts: tuple[str, ...], words: tuple[str, ...], since: float | None) -> None:
    """Print every action and refusal, oldest first, with who caused it.

    \b
    Example:
      fleet log api --since 12h
    """
    after = 0 if since is None else time.time() - since
    events = common.gathered("log", words, hosts, lambda ids: store.events(ids, after))
    records.emit_all(sorted(events, key=lambda event: event["at"]))
