import click

from fleet.actions import answer
from fleet.cmds import acting, common
from fleet.model.remote import ApproveOrder


def run(order: ApproveOrder, gate: str | None = None) -> None:
    acting.each("approve", order, lambda act: answer.approve(act, order["answers"]), gate=gate, needs_store=False)


@common.serves(ApproveOrder, run)
@common.command
@common.sessions
@click.option("--gate", metavar="ID", help="Approve only the request with this `gate.id`.")
@click.option(
    "--answer",
    "answers",
    metavar="TEXT",
    multiple=True,
    help="Once for each question: an option's number, several as 1,3, or your own text. '=2' is the text 2.",
)
@common.dry_run
def main(words: tuple[str, ...], gate: str | None, answers: tuple[str, ...], dry_run: bool) -> None:
    """Approve a permission or a plan, or answer a question.

    A piped record approves only the request in its `gate.id`. fleet-show prints the whole request.

    \b
    Example:
      fleet-scan | jq -c 'select(.gate.summary == "make test")' | fleet-approve
    """
    if not all(text.strip() for text in answers):
        raise click.UsageError("an answer is empty")
    run({"sessions": list(words), "dry_run": dry_run, "answers": list(answers)}, gate)
