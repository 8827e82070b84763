import click

from fleet.cmds import common
from fleet.sessions import choose, everywhere, scan
from fleet.system import records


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
    usual = (since, everything, hidden) == (scan.DAY, False, False)
    remote = iter(()) if words else everywhere.ask(settings, "scan", None if usual else common.passed(hosts=()))
    sessions = list(choose.sessions(settings, words)) if words else scan.recent(settings, since, everything, hidden)
    records.emit_all(choose.in_folder(sessions, folder) if folder else sessions)
    records.emit_all(remote)
