"""Start the agent as a task will, with no prompt, to see that no question stands in its way."""

import signal
import uuid
from functools import partial

from fleet.actions import start
from fleet.agents.claude import NAME, commands, hooks, permissions, registry, screen
from fleet.agents.claude.commands import Command
from fleet.model.launch import Launch
from fleet.system import processes, programs, times
from fleet.terminals import tmux

LATE = 0.4  # seconds for which a dialog may follow the prompt box


def mode_at_start(command: Command, launch: Launch) -> str | None:
    """Its default mode depends on the plan and the release, so only its screen tells. It leaves no session behind."""
    session = registry.OURS + str(uuid.uuid4())[len(registry.OURS) :]
    command = commands.with_id(command.plus(*permissions.for_rehearsal(launch)), session)
    command = command._replace(env=command.env | {hooks.QUIET: "1"})

    def keep_readable(started: start.Started) -> None:
        if started.pane:
            started.pane.linger(True)

    process, pane = start.hand_over(command, partial(tmux.open, apart=True), "fleet-rehearsal", keep_readable)

    def is_settled() -> bool:
        shown = start.read(pane)
        return screen.box(shown) is not None or screen.blocker(shown) is not None or not processes.lives(process)

    try:
        times.until(is_settled, start.STARTUP, 0.05)
        times.until(lambda: screen.box(start.read(pane)) is None, LATE, 0.05)
        shown = start.read(pane)
        if not processes.lives(process):
            raise start.Died(f"{NAME} ended at once: {times.until(lambda: start.last_words(pane), 1)}")
        if screen.box(shown) is None:
            where = screen.blocker(shown) or "something that fleet does not know"
            raise start.Stuck(f"{NAME} stops at {where}, which only you can answer")
        return times.until(lambda: screen.mode(start.read(pane)), 2)
    finally:
        if pane:
            pane.linger(False)
        if not programs.end(process, signal.SIGTERM, 5):
            programs.end(process, signal.SIGKILL, 5)
