import click

from fleet import config, doctor, errors, records, text
from fleet.cmds import common
from fleet.views import morning


@common.command
@click.option("--json", "as_records", is_flag=True, help="Print `{check, ok, detail, hint}` records.")
def main(as_records: bool) -> None:
    """Check that tonight will work. Each line passes or gives its fix.

    \b
    Example:
      fleet-doctor && echo Good night
    """
    for finding in doctor.findings(config.load()):
        errors.fail(not finding["ok"])
        if as_records:
            records.emit_all([finding])
        else:
            records.show(morning.finding(finding, text.colourful()))
