import os
import time

import click

from fleet.agents.claude import launch
from fleet.cmds import common
from fleet.model.quota import QuotaRecord
from fleet.model.rules import quota as rules
from fleet.model.settings import Settings
from fleet.night import quota
from fleet.setup import config
from fleet.system import errors, records


def read(account: str, settings: Settings, after: float) -> QuotaRecord:
    reading = quota.read(account, launch.as_the_caller(account, os.getcwd()), settings, after)
    if reading["failure"] and not rules.windows(reading):
        raise errors.FleetError(reading["failure"]["message"])
    return rules.record(account, reading)


@common.command
@click.option("--refresh", is_flag=True, help="Ask again, even if the last reading is fresh.")
def main(refresh: bool) -> None:
    """Print how much of each account's usage limits is spent. It gives the five-hour window and the week, in percent.

    A reading is a tiny model call, which can itself open a five-hour window. It is kept for `quota.keep`.

    \b
    Example:
      fleet-quota | jq .seven_day.used
    """
    settings = config.load()
    for account in settings["scan.config_dirs"]:
        try:
            records.emit(read(account, settings, after=time.time() if refresh else 0))
        except errors.FleetError as error:
            errors.complain(f"{account}: {error}")
