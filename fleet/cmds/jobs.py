import time

import click

from fleet import Json
from fleet.cmds import common
from fleet.night import jobs, queue
from fleet.sessions import scan
from fleet.setup import config
from fleet.system import records


@common.command
@common.sessions
@click.option("--all", "everything", is_flag=True, help="Add jobs that ended over a week ago.")
@common.hosts
def main(hosts: tuple[str, ...], words: tuple[str, ...], everything: bool) -> None:
    """List jobs, oldest first, each with why it waits or ended.

    \b
    Example:
      fleet-jobs | jq -c 'select(.held)' | fleet-schedule --at now
    """

    def here(ids: list[str] | None) -> list[Json]:
        found = queue.select("1") if ids is None else queue.of(ids)
        found = [job for job in found if everything or time.time() - (job["closed"] or time.time()) < 7 * scan.DAY]
        sessions = scan.by_id(config.load(), {job["id"] for job in found})
        return [jobs.record(job) | {"name": sessions.get(job["id"], {}).get("name")} for job in found]

    records.emit_all(common.gathered("jobs", words, hosts, here))
