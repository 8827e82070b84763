from functools import partial

import click

from fleet.backlog import person
from fleet.cmds import common, deeds
from fleet.model.remote import LandOrder


def run(order: LandOrder) -> None:
    deeds.each("land", "land", order, partial(person.land_now, onto=order["onto"], message=order["message"]))


@common.serves(LandOrder, run)
@common.command
@common.tasks
@click.option("--onto", metavar="BRANCH", help="Default: the task's --onto, else the branch that it was queued on.")
@click.option("-m", "--message", metavar="TEXT", help="The commit's message. Default: the task's words.")
def main(task_words: tuple[str, ...], onto: str | None, message: str | None) -> None:
    """Land each task as one commit, if the merged result passes.

    It must pass the task's checks and those of the night's others. A conflict or a failure goes back to the task's
    agent. Landing a task that is blocked for its changed tests accepts them. Your uncommitted changes are kept.

    \b
    Example:
      fleet-tasks | jq -c 'select(.status == "done")' | fleet-land
    """
    run({"tasks": list(task_words), "onto": onto, "message": message and message.strip()})
