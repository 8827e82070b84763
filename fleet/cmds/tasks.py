from collections.abc import Sequence

import click

from fleet.backlog import listing
from fleet.cmds import choosing, common
from fleet.model.remote import TasksQuery
from fleet.sessions import everywhere
from fleet.system import errors, records, times


def run(query: TasksQuery, hosts: Sequence[str] = ()) -> None:
    settings = common.with_hosts(hosts)
    if not query["tasks"]:
        remote = everywhere.ask(settings, "tasks", query)
        records.emit_all(listing.recent(settings, query["since"]))
        records.emit_all(remote)
        return
    chosen = list(choosing.tasks(query["tasks"], settings))
    records.emit_all(listing.of([one.task for one in chosen if one.task], settings))
    for one in chosen:
        if one.host:
            records.emit_all(
                everywhere.ask({**settings, "scan.hosts": [one.host]}, "tasks", {**query, "tasks": [one.word]})
            )
        elif not one.task:
            errors.complain(str(one.refusal or choosing.unknown(one.word)))


@common.serves(TasksQuery, run)
@common.command
@common.tasks
@click.option(
    "--all", "everything", is_flag=True, help="Add those that landed, or were cancelled or dropped, over a day ago."
)
@common.hosts
def main(hosts: tuple[str, ...], task_words: tuple[str, ...], everything: bool) -> None:
    """List tasks, oldest first, each with its status and the reason.

    \b
    Example:
      fleet-tasks | jq -c 'select(.needs_you)' | fleet-diff --stat
    """
    run({"tasks": list(task_words), "since": None if everything else times.DAY}, hosts)
