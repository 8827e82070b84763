import time

import click

from fleet import choose, config, records, scan
from fleet.cmds import common
from fleet.night import jobs, queue


@common.command
@common.sessions
@click.option("--all", "everything", is_flag=True, help="Add jobs that ended over a week ago.")
def main(words: tuple[str, ...], everything: bool) -> None:
    """List jobs, oldest first, each with why it waits or ended.

    \b
    Example:
      fleet-jobs | jq -c 'select(.held)' | fleet-schedule --at now
    """
    settings = config.load()
    found = queue.of([session["id"] for session in choose.sessions(settings, words)]) if words else queue.select("1")
    found = [job for job in found if everything or time.time() - (job["closed"] or time.time()) < 7 * scan.DAY]
    names = {key: session["name"] for key, session in scan.by_id(settings, {job["id"] for job in found}).items()}
    records.emit_all(jobs.record(job) | {"name": names.get(job["id"])} for job in found)
