import time

from fleet import choose, config, records, store
from fleet.cmds import common


@common.command
@common.sessions
@common.duration("--since", help="Only events as recent as this.")
def main(words: tuple[str, ...], since: float | None) -> None:
    """Print every action and refusal, oldest first, with who caused it.

    \b
    Example:
      fleet log api --since 12h
    """
    ids = [session["id"] for session in choose.sessions(config.load(), words)] if words else None
    records.emit_all(store.events(ids, 0 if since is None else time.time() - since))
