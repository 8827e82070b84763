import os
import sys

import click

from fleet.backlog import listing
from fleet.cmds import common, values
from fleet.model.quota import QuotaRecord
from fleet.model.remote import ReportQuery, TasksQuery
from fleet.model.rules import quota
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.night import report
from fleet.sessions import everywhere
from fleet.setup import config
from fleet.store import accounts
from fleet.system import records, text
from fleet.views import breakfast, morning


def run(query: ReportQuery) -> None:
    records.emit_all(report.entries(config.load(), query["since"]))


def readings(sessions: list[Session], settings: Settings) -> list[QuotaRecord]:
    """The last of each account that has figures. A new one could open a five-hour window."""
    found: dict[tuple[str | None, str], QuotaRecord] = {}
    for account in settings["scan.config_dirs"]:
        if reading := accounts.reading(account):
            found[None, account] = quota.record(account, reading)
    for session in sessions:
        if session["host"] and session["quota"]:
            found[session["host"], session["account"]] = {**session["quota"], "host": session["host"]}
    return [one for one in found.values() if one["five_hour"] or one["seven_day"]]


@common.serves(ReportQuery, run)
@common.command
@values.since("How far back to look: a duration, or a time.", default="16h")
@click.option("--full", is_flag=True, help="Every task, and what each session did, claimed and was denied.")
@click.option("--json", "as_records", is_flag=True, help="Print session records, each with a `report`.")
@common.hosts
def main(hosts: tuple[str, ...], since: float, full: bool, as_records: bool) -> None:
    """Sum up the night on one screen. It shows what landed, what waits for you and why, and what was spent.

    \b
    Example:
      fleet-report --since 3d --full
    """
    settings, colour = common.with_hosts(hosts), text.colourful()
    remote = everywhere.ask(settings, "report", ReportQuery(since=since))
    remote_tasks = () if as_records else everywhere.ask(settings, "tasks", TasksQuery(tasks=[], since=since))
    sessions = [*report.entries(settings, since), *remote]
    if as_records:
        records.emit_all(sessions)
        return
    tasks = [*listing.recent(settings, since), *remote_tasks]
    if full:
        records.show(morning.page(sessions, tasks, since, colour))
    else:
        columns = text.columns() if sys.stdout.isatty() or "COLUMNS" in os.environ else None
        records.show(breakfast.page(tasks, sessions, readings(sessions, settings), since, columns, colour))
