from typing import BinaryIO

import click

from fleet.agents.claude import prompts
from fleet.cmds import acting, common
from fleet.model.remote import SendOrder
from fleet.night import person


def run(order: SendOrder) -> None:
    acting.each("send", order, lambda act: person.prompt(act, order))


@common.serves(SendOrder, run)
@common.command
@common.sessions
@click.option("-m", "--message", metavar="TEXT", help="The prompt.")
@click.option("--file", type=click.File("rb"), help="Read the prompt from a UTF-8 file, or with - from stdin.")
@click.option(
    "--again", is_flag=True, help="Repeat the last prompt, stopping a stalled turn first. On drift, send the objection."
)
@click.option("--resume", is_flag=True, help="Also resume the dead sessions that come from a pipe.")
@click.option(
    "--without-launch",
    is_flag=True,
    help="Resume a dead session even if fleet does not know how it was started: with no flags, in your environment.",
)
@click.option("--command", "slash", is_flag=True, help="The text is a slash command, and is meant to run.")
@click.option(
    "--move",
    is_flag=True,
    help="If fleet cannot type into it, end its idle process and resume it in tmux, losing a draft that it cannot see.",
)
@common.dry_run
def main(
    words: tuple[str, ...],
    message: str | None,
    file: BinaryIO | None,
    again: bool,
    resume: bool,
    without_launch: bool,
    slash: bool,
    move: bool,
    dry_run: bool,
) -> None:
    """Send a prompt, and see it arrive in the transcript. It may have up to 100,000 bytes.

    A busy session queues it, a dead one is resumed, and a half-typed draft is kept. While someone
    types in it, fleet waits five seconds and then refuses.

    \b
    Example:
      fleet-scan --dir . | fleet-state --only idle | fleet-send -m "Rebase on main"
    """
    if [message is not None, file is not None, again].count(True) != 1:
        raise click.UsageError("give one of -m, --file and --again")
    if file and file.name == "<stdin>" and not words:
        raise click.UsageError("with --file -, name the sessions as arguments")
    text = common.read_text(file, prompts.MAX_BYTES) if file else message
    acting.prompt(text, slash)  # which refuses one that could not be sent
    run(
        {
            "sessions": list(words),
            "dry_run": dry_run,
            "text": text,
            "command": slash,
            "resume": resume,
            "without_launch": without_launch,
            "move": move,
        }
    )
