import click

from fleet.backlog import person
from fleet.cmds import common, settling
from fleet.model.remote import LandOrder


def run(order: LandOrder) -> None:
    settling.each("land", "land", order, lambda task, settings: person.land_now(task, order["onto"], settings))


@common.serves(LandOrder, run)
@common.command
@common.tasks
@click.option("--onto", metavar="BRANCH", help="Default: the task's --onto, else the branch that it was queued on.")
def main(task_words: tuple[str, ...], onto: str | None) -> None:
    """Land each task in turn as one commit, if the merged result passes its checks and those of the night's others.

    A conflict or a failure goes back to the task's agent. Landing a task that is blocked for its changed tests accepts
    them. Your uncommitted changes are kept.

    \b
    Example:
      fleet-tasks | jq -c 'select(.status == "done")' | fleet-land
    """
    run({"tasks": list(task_words), "onto": onto})
