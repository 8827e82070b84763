import time

import click

from fleet.agents.claude import launch
from fleet.cmds import common
from fleet.night import quota
from fleet.setup import config
from fleet.system import errors, records


@common.command
@click.option("--refresh", is_flag=True, help="Ask again, even if the last reading is fresh.")
def main(refresh: bool) -> None:
    """Print how much of each account's five-hour window and week is used, in percent.

    A reading is a tiny model call, which can itself open a five-hour window. It is kept for `quota.keep`.

    \b
    Example:
      fleet-quota | jq .seven_day.used
    """
    settings = config.load()
    for account in settings["scan.config_dirs"]:
        reading = quota.read(account, launch.paying(account, None, settings), settings, time.time() * refresh)
        if reading["error"] and not any(reading[key] for key in quota.WINDOWS):
            errors.complain(f"{account}: {reading['error']['text']}")
        else:
            records.emit_all([quota.record(account, reading)])
