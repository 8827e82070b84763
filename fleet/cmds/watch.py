from fleet.cmds import common
from fleet.model.session import Session
from fleet.sessions import choose, everywhere, watch
from fleet.setup import config
from fleet.system import records


@common.command
@common.sessions
@common.folder
@common.duration("--every", default="0.5s", help="How often to look.")
def main(words: tuple[str, ...], folder: str | None, every: float) -> None:
    """Print each session now, and again at each change of state, with the one before in `previous`.

    A new request at a gate, or a whole turn between two looks, counts as a change.

    \b
    Example:
      fleet-watch | jq -r --unbuffered 'select(.state == "gate") | .name'
    """
    settings = config.load()
    named = {session["id"]: session for session in choose.sessions(settings, words)} if words else {}

    def listing() -> list[Session]:
        sessions = list(everywhere.refreshed(settings, named).values() if words else everywhere.recent(settings))
        return choose.in_folder(sessions, folder) if folder else sessions

    if named or not words:
        records.emit_all(watch.changes(settings, listing, max(every, 0.05)))
