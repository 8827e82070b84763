from functools import partial

import click

from fleet.cmds import acting, common, values
from fleet.model.remote import ScheduleOrder, When
from fleet.night import schedule


def run(order: ScheduleOrder) -> None:
    if order["cancel"]:
        acting.each("cancel", order, schedule.cancel, remotely=partial(acting.forward, "schedule", order))
    else:
        acting.each("schedule", order, lambda act: schedule.schedule(act, order), workers=1)


@common.serves(ScheduleOrder, run)
@common.command
@common.sessions
@values.at('now, reset, 3am, "tomorrow at 9", 2h or an ISO time. Default: the known reset, else after resume.fallback.')
@click.option("-m", "--message", metavar="TEXT", help="The prompt. Without it, the job says to continue.")
@values.amount("--priority", "Of jobs that are due together, the highest goes first. Default: 0.")
@click.option("--cancel", is_flag=True, help="Cancel its jobs, and the auto-continue of Claude Code.")
@click.option("--move", is_flag=True, help="If fleet cannot type into it, move it into tmux now.")
@common.dry_run
def main(
    words: tuple[str, ...],
    at: When | None,
    message: str | None,
    priority: int | None,
    cancel: bool,
    move: bool,
    dry_run: bool,
) -> None:
    """Queue a resume or a prompt. Without -m, it also moves a resume and releases held jobs.

    \b
    Example:
      fleet-spawn --worktree | fleet-schedule --at reset -m "Write the migration"
    """
    if cancel and (at or message):
        raise click.UsageError("--cancel takes neither --at nor -m")
    text = acting.prompt(message)
    run(
        {
            "sessions": list(words),
            "dry_run": dry_run,
            "at": at,
            "text": text,
            "priority": priority,
            "move": move,
            "cancel": cancel,
        }
    )
