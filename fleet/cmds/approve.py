import click

from fleet.actions import answer
from fleet.cmds import acting, common
from fleet.model.remote import ApproveOrder


def run(order: ApproveOrder) -> None:
    acting.each("approve", order, lambda act: answer.approve(act, order["answers"]), needs_store=False)


@common.serves(ApproveOrder, run)
@common.command
@common.sessions
@click.option("--answer", "answers", metavar="TEXT", multiple=True, help="The answer, once for each question.")
@common.dry_run
def main(words: tuple[str, ...], answers: tuple[str, ...], dry_run: bool) -> None:
    """Approve a permission or a plan, or answer a question.

    A piped record approves only the request in its `gate.id`. fleet-show prints the whole request.

    \b
    Example:
      fleet-scan | jq -c 'select(.gate.summary == "make test")' | fleet-approve
    """
    if not all(text.strip() for text in answers):
        raise click.UsageError("an answer is empty")
    run({"sessions": list(words), "dry_run": dry_run, "answers": list(answers)})
