from fleet.cmds import common
from fleet.sessions import choose, watch
from fleet.setup import config
from fleet.system import records


@common.command
@common.sessions
@common.folder
@common.duration("--every", help="Look at least this often. It wakes on changes without this.")
def main(words: tuple[str, ...], folder: str | None, every: float | None) -> None:
    """Print each session now, and again at each change of state.

    The state before is in `previous`. A new request at a gate, or a whole turn, counts as a change.

    \b
    Example:
      fleet-watch | jq -r --unbuffered 'select(.state == "gate") | .name'
    """
    settings = config.load()
    named = {session["id"]: session for session in choose.sessions(settings, words)} if words else None
    if words and not named:
        return
    for news in watch.changes(settings, named, None if every is None else max(every, 0.05)):
        records.emit_all(choose.in_folder(news, folder) if folder and news else news)
