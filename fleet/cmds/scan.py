import click

from fleet.cmds import common
from fleet.model.remote import ScanQuery
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.sessions import choose, everywhere, scan
from fleet.setup import config
from fleet.system import records


def here(query: ScanQuery, settings: Settings) -> list[Session]:
    if query["sessions"]:
        return list(choose.sessions(settings, query["sessions"]))
    return scan.recent(settings, query["since"], query["all"], query["hidden"])


def run(query: ScanQuery) -> None:
    records.emit_all(here(query, config.load()))


@common.serves(ScanQuery, run)
@common.command
@common.sessions
@common.duration("--since", default="24h", help="How far back a session without a process counts.")
@common.folder
@click.option("--all", "everything", is_flag=True, help="Add old and hidden sessions.")
@click.option("--hidden", is_flag=True, help="Add hidden sessions.")
@common.hosts
@click.option("--local", is_flag=True, help="Leave out the hosts.")
def main(
    words: tuple[str, ...],
    since: float,
    folder: str | None,
    everything: bool,
    hidden: bool,
    hosts: tuple[str, ...],
    local: bool,
) -> None:
    """Print the facts about each session that is live, has a job or was active lately.

    \b
    Example:
      fleet-scan --dir . | fleet-state | fleet-fmt
    """
    settings = common.with_hosts(hosts)
    if local or folder:
        settings["scan.hosts"] = []
    query: ScanQuery = {"sessions": list(words), "since": since, "all": everything, "hidden": hidden}
    usual = query == everywhere.query_for([])  # which a host answers sooner, without click
    remote = () if words else everywhere.on_hosts(settings, None if usual else query)
    sessions = here(query, settings)
    records.emit_all(choose.in_folder(sessions, folder) if folder else sessions)
    records.emit_all(remote)
