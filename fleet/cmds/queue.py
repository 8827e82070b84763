import os
from functools import partial
from typing import Any, BinaryIO, Literal

import click

from fleet.actions.results import Outcome, result
from fleet.backlog import intake, listing, lists, person
from fleet.cmds import acting, common, deeds, goal_options, values
from fleet.model.goal import Terms
from fleet.model.remote import QueueOrder, When
from fleet.model.task import Item
from fleet.sessions import hosts
from fleet.setup import config
from fleet.system import errors, records, times
from fleet.system.errors import FleetError


def act_on_tasks(order: QueueOrder) -> None:
    deed = order["deed"]
    assert deed != "add"
    retry = partial(person.retry, remark=order["message"])
    by_name: dict[str, deeds.Deed] = {"cancel": person.cancel, "retry": retry, "drop": person.drop}
    deeds.each("queue", deed, order, by_name[deed])


def serve(order: QueueOrder) -> None:
    """What is said of the night, and a refusal, cross ssh as results."""
    if order["deed"] != "add":
        act_on_tasks(order)
        return
    settings = config.load()
    try:
        queued = intake.add(order, settings)
    except FleetError as error:
        records.emit(result(None, "queue", error))
        return
    records.emit_all(result(None, "queue", Outcome(None, line)) for line in queued.said)
    records.emit_all(listing.of(queued.tasks, settings))


def add_on(host: str, order: QueueOrder) -> None:
    for record in hosts.ask(host, "queue", order, seconds=times.DAY):
        if "action" not in record:
            records.emit(record)
        elif record["ok"]:
            errors.warn(f"{host}: {record['detail']}")
        else:
            raise FleetError(f"{host}: {record['detail']}", record["hint"])


def add(order: QueueOrder) -> None:
    settings = config.load()
    queued = intake.add(order, settings)
    for line in queued.said:
        errors.warn(line)
    records.emit_all(listing.of(queued.tasks, settings))


def combined(options: Item, own: Item) -> Item:
    """An item's own value takes the place of an option's, and its lists add to theirs."""

    def merge(first: Any, second: Any) -> Any:
        lists = {
            name: list(dict.fromkeys(first[name] + value))
            for name, value in second.items()
            if isinstance(value, list) and name in first
        }
        return first | second | lists

    item: Item = merge(options, own) | {"terms": merge(options["terms"], own["terms"])}
    goal_options.check_length(item["terms"])
    return item


def known_as(file: BinaryIO) -> str:
    return os.path.realpath(file.name) if os.path.isfile(file.name) and not file.name.startswith("/dev/") else "-"


def items_from(file: BinaryIO | None, options: Item) -> list[Item]:
    if (file is None) == ("goal" not in options["terms"]):
        raise click.UsageError("give one of --goal and --file")
    if not file:
        return [options]
    if "name" in options:
        raise click.UsageError("--name is for one task; in JSON lines, each can have a name")
    return [combined(options, own) for own in lists.read(common.read_text(file, lists.MOST_BYTES), file.name)]


@common.serves(QueueOrder, serve)
@common.command
@click.argument("task_words", metavar="[-- CLAUDE_ARG...] | [TASK]...", nargs=-1)
@click.option(
    "--file", type=click.File("rb"), help="A Markdown list or JSON lines; - is stdin. Only new items are added."
)
@click.option("--name", help="Default: the first words of its goal.")
@click.option("--after", metavar="TASK", multiple=True, help="Start it once that is done, on top of its work.")
@values.at('Not before: reset, 3am, "tomorrow at 9", 2h or an ISO time.')
@values.amount("--priority", "The highest starts first. Default: 0.")
@click.option("--dir", "folder", metavar="DIRECTORY", default=".", help="In a git repository. Default: here.")
@click.option("--setup", metavar="CMD", help="A shell command that makes a new worktree ready, such as npm ci.")
@click.option("--onto", metavar="BRANCH", help="Land each task there by itself, once the merged result passes.")
@click.option("--account", metavar="DIR", help="One of scan.config_dirs, by its path or short name.")
@click.option("--host", metavar="NAME", help="Queue on this ssh host, where --dir is then read.")
@goal_options.add
@common.dry_run
@click.option("--cancel", is_flag=True, help="Stop these tasks, and keep their work.")
@click.option("--retry", is_flag=True, help="Give these tasks another go.")
@click.option("-m", "--message", metavar="TEXT", help="With --retry: an answer or a remark for the agent.")
@click.option("--drop", is_flag=True, help="Remove their worktrees, and keep their work on their branches.")
def main(
    task_words: tuple[str, ...],
    file: BinaryIO | None,
    name: str | None,
    after: tuple[str, ...],
    at: When | None,
    priority: int | None,
    folder: str,
    setup: str | None,
    onto: str | None,
    account: str | None,
    host: str | None,
    terms: Terms,
    dry_run: bool,
    cancel: bool,
    retry: bool,
    message: str | None,
    drop: bool,
) -> None:
    """Add tasks to the backlog, and print them. Each gets a worktree and a session when its turn comes.

    It first tries the set-up, and refuses whatever is known not to work. A task is always driven, with 2 retries.

    \b
    Example:
      fleet-queue --file TODO.md --check "make test" --onto night
    """
    given = {"name": name, "after": list(after) or None, "at": at, "priority": priority, "setup": setup, "onto": onto}
    options: Any = {key: value for key, value in given.items() if value is not None}
    flags: dict[Literal["cancel", "retry", "drop"], bool] = {"cancel": cancel, "retry": retry, "drop": drop}
    asked = [deed for deed, is_given in flags.items() if is_given]
    order: QueueOrder = {
        "deed": asked[0] if asked else "add",
        "tasks": [],
        "message": acting.prompt(message),
        "items": [],
        "file": known_as(file) if file else None,
        "account": account,
        "arguments": [],
        "dry_run": dry_run,
    }
    if message is not None and not retry:
        raise click.UsageError("-m goes with --retry; a task's words go after --goal")
    if asked:
        if len(asked) > 1 or options or terms or file or account or dry_run:
            raise click.UsageError(f"--{asked[0]} takes tasks, and no other option")
        act_on_tasks({**order, "tasks": [f"{host}:{word}" if host else word for word in task_words]})
        return
    if task_words and not task_words[0].startswith("-"):
        raise click.UsageError("a task's words go after --goal, and only flags for the agent after --")
    if any(isinstance(value, str) and not value.strip() for value in options.values()):
        raise click.UsageError("a name, a set-up or a branch is empty")
    options |= {"dir": folder, "terms": terms}
    order = {**order, "items": items_from(file, options), "arguments": list(task_words)}
    if host:
        add_on(host, order)
    else:
        add(order)
