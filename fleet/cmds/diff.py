import click

from fleet.cmds import common, diffing
from fleet.model.remote import DiffQuery


@common.serves(DiffQuery, diffing.serve)
@common.command
@click.argument("task_words", metavar="[TASK | SESSION]...", nargs=-1)
@click.option("--stat", is_flag=True, help="Only the files, and how many lines of each.")
def main(task_words: tuple[str, ...], stat: bool) -> None:
    """Show what a task, or a session with a goal, has changed. It may be committed, landed or neither.

    On a terminal it goes through git's pager.

    \b
    Example:
      fleet-diff api
    """
    diffing.show({"tasks": list(task_words), "stat": stat})
