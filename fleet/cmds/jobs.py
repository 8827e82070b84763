import time
from collections.abc import Sequence

import click

from fleet.cmds import asking, common
from fleet.model.job import JobRecord
from fleet.model.remote import JobsQuery
from fleet.model.rules import line
from fleet.sessions import scan
from fleet.store import jobs
from fleet.system import records, times


def run(query: JobsQuery, hosts: Sequence[str] = ()) -> None:
    settings = common.with_hosts(hosts)
    ended_after = 0 if query["all"] else time.time() - 7 * times.DAY

    def here(ids: list[str] | None) -> list[JobRecord]:
        found = [job for job in jobs.open_or_closed_after(ended_after) if ids is None or job["session"] in ids]
        names = {key: one["name"] for key, one in scan.by_id(settings, {job["session"] for job in found}).items()}
        return [{**line.record(job), "name": names.get(job["session"])} for job in found]

    records.emit_at_once(asking.gather("jobs", query, settings, here))


@common.serves(JobsQuery, run)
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
    run({"sessions": list(words), "all": everything}, hosts)
