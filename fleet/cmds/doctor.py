from itertools import chain

import click

from fleet import terminals
from fleet.cmds import common
from fleet.model.remote import DoctorQuery
from fleet.sessions import everywhere
from fleet.setup import config, doctor, probe
from fleet.system import errors, records, text
from fleet.views import morning


def run(query: DoctorQuery) -> None:
    records.emit_all(doctor.findings(config.load(), query["terminal"]))


@common.serves(DoctorQuery, run)
@common.command
@click.option("--json", "as_records", is_flag=True, help="Print `{check, ok, detail, hint}` records.")
@click.option(
    "--terminal",
    is_flag=False,
    flag_value="here",
    type=click.Choice(["here", *terminals.NAMED], case_sensitive=False),
    metavar="[NAME]",
    help="Only prove this terminal, or the named one, in a scratch pane. It costs no tokens.",
)
@click.option("--probe", "as_probe", is_flag=True, hidden=True)
@common.hosts
def main(hosts: tuple[str, ...], terminal: str | None, as_records: bool, as_probe: bool) -> None:
    """Check that tonight will work. Each line passes or gives its fix.

    The scheduler itself runs a probe, which tries its PATH, login, folders and terminals, and sends a test
    notification. Under cron that takes up to a minute.

    \b
    Example:
      fleet-doctor && echo Good night
    """
    if as_probe:
        probe.answer(config.load())
        return
    settings, query = common.with_hosts(hosts), DoctorQuery(terminal=terminal)
    remote = () if terminal else everywhere.ask(settings, "doctor", query, slack=60 + probe.LONGEST)
    for finding in chain(doctor.findings(settings, terminal), remote):
        if not finding["ok"]:
            errors.fail()
        if as_records:
            records.emit(finding)
        else:
            records.show(morning.finding(finding, text.colourful()))
