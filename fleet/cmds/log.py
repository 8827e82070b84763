import time
from collections.abc import Sequence

from fleet.cmds import asking, common, values
from fleet.model.remote import LogQuery
from fleet.store import events
from fleet.system import records


def run(query: LogQuery, hosts: Sequence[str] = ()) -> None:
    after = 0 if query["since"] is None else time.time() - query["since"]
    found = asking.gather("log", query, common.with_hosts(hosts), lambda ids: events.since(after, ids))
    records.emit_at_once(sorted(found, key=lambda event: event["at"]))


@common.serves(LogQuery, run)
@common.command
@common.sessions
@values.since("Only events as recent as this: a duration such as 2h, or a time.")
@common.hosts
def main(hosts: tuple[str, ...], words: tuple[str, ...], since: float | None) -> None:
    """Print every action and refusal, oldest first, with who caused it.

    \b
    Example:
      fleet log api --since 12h
    """
    run({"sessions": list(words), "since": since}, hosts)
