"""One module per terminal, and the search for the pane that holds a process."""

from contextlib import suppress

import psutil
import psutil._psposix

from fleet.terminals import tmux
from fleet.terminals.base import Occupant, Pane, Terminal

ALL: list[Terminal] = [tmux]


def occupant(pid: int) -> Occupant | None:
    # psutil lists the ttys once per process, and would not know one that is newer.
    getattr(psutil._psposix.get_terminal_map, "cache_clear", lambda: None)()
    pids, env, tty = [pid], {}, None
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        tty = process.terminal()
        pids += [parent.pid for parent in process.parents()]
        env = process.environ()
    return Occupant(pids, tty, env) if tty else None


def find(pid: int) -> Pane | None:
    inside = occupant(pid)
    return next((pane for terminal in ALL if inside and (pane := terminal.find(inside))), None)
