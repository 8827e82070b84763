import click

from fleet.cmds import common, values
from fleet.model.remote import ScanQuery
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.sessions import choose, everywhere, scan, search
from fleet.setup import config
from fleet.system import records, times


def here(query: ScanQuery, settings: Settings) -> list[Session]:
    text, since = query["grep"], query["since"]
    if query["sessions"]:
        sessions = list(choose.sessions(settings, query["sessions"]))
    elif text and (since is None or query["all"]):
        return search.in_all_history(settings, text, query["all"] or query["hidden"])
    else:
        sessions = scan.recent(settings, times.DAY if since is None else since, query["all"], query["hidden"])
    return search.among(sessions, text) if text else sessions


def some_text(text: str) -> str:
    if not text.strip():
        raise ValueError("give a text to look for")
    return text


def run(query: ScanQuery) -> None:
    records.emit_all(here(query, config.load()))


@common.serves(ScanQuery, run)
@common.command
@common.sessions
@common.parsed("--grep", some_text, "TEXT", help="Only those with this in a prompt or a reply, in any letter case.")
@values.since("How far back a session without a process counts: 24h, or all history with --grep.")
@common.folder
@click.option("--all", "everything", is_flag=True, help="Add old and hidden sessions.")
@click.option("--hidden", is_flag=True, help="Add hidden sessions.")
@common.hosts
@click.option("--local", is_flag=True, help="Leave out the hosts.")
def main(
    words: tuple[str, ...],
    grep: str | None,
    since: float | None,
    folder: str | None,
    everything: bool,
    hidden: bool,
    hosts: tuple[str, ...],
    local: bool,
) -> None:
    """List and search sessions, and print the facts about each.

    By default, those that are live, have a job or were active lately.

    \b
    Example:
      fleet-scan --dir . | fleet-state | fleet-fmt
      fleet-scan --grep "rate limiter" | fleet-show
    """
    settings = common.with_hosts(hosts)
    if local or folder:
        settings["scan.hosts"] = []
    query: ScanQuery = {"sessions": list(words), "since": since, "all": everything, "hidden": hidden, "grep": grep}
    usual = query == everywhere.query_for([])  # which a host answers sooner, without click
    remote = () if words else everywhere.on_hosts(settings, None if usual else query)
    sessions = here(query, settings)
    records.emit_all(choose.in_folder(sessions, folder) if folder else sessions)
    records.emit_all(remote)
