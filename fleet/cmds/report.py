import click

from fleet.cmds import common
from fleet.model.remote import ReportQuery
from fleet.night import report
from fleet.sessions import everywhere
from fleet.setup import config
from fleet.system import records, text
from fleet.views import morning


def run(query: ReportQuery) -> None:
    records.emit_all(report.entries(config.load(), query["since"]))


@common.serves(ReportQuery, run)
@common.command
@common.duration("--since", default="16h", help="How far back to look.")
@click.option("--json", "as_records", is_flag=True, help="Print session records, each with a `report`.")
@common.hosts
def main(hosts: tuple[str, ...], since: float, as_records: bool) -> None:
    """The morning page: what needs you, and what each session did, was denied and spent.

    \b
    Example:
      fleet-report --since 3d
    """
    settings = common.with_hosts(hosts)
    remote = everywhere.ask(settings, "report", ReportQuery(since=since))
    sessions = [*report.entries(settings, since), *remote]
    if as_records:
        records.emit_all(sessions)
    else:
        records.show(morning.page(sessions, since, text.colourful()))
