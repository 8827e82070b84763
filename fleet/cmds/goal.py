import click

from fleet.cmds import acting, common, goal_options
from fleet.goals import bind
from fleet.model.goal import Terms
from fleet.model.remote import GoalOrder


def run(order: GoalOrder) -> None:
    terms = order["terms"]
    acting.each("goal", order, lambda act: bind.bind(act, terms) if terms else bind.clear(act))


@common.serves(GoalOrder, run)
@common.command
@common.sessions
@goal_options.add
@click.option("--clear", is_flag=True, help="Remove the goal.")
@common.dry_run
def main(words: tuple[str, ...], terms: Terms, clear: bool, dry_run: bool) -> None:
    """Bind a goal to a session. Without --goal, amend the one that it has. Sends no prompt.

    It notes the tree as it is now, and your environment less its secrets. The checks then run once in the
    background, on a copy of that tree. Only later turns are judged.

    \b
    Example:
      fleet-goal api --goal "Fix the login test" --check "pytest -q"
    """
    if bool(terms) == clear:
        raise click.UsageError("give --goal or other options of a goal, or else --clear alone")
    run({"sessions": list(words), "dry_run": dry_run, "terms": None if clear else terms})
