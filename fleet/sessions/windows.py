"""Which tmux window holds each session.

tmux is asked each time, as windows are renamed and moved, and the agent notes only where it was started.
A scan has no time to import the back ends in `terminals/`, or `subprocess`.
"""

from __future__ import annotations

import os
import select

from fleet import TYPE_CHECKING
from fleet.system import lineage

if TYPE_CHECKING:
    from collections.abc import Iterable

    from fleet.model.session import Session, TmuxWindow

FORM = "#{session_attached}\t#{pane_pid}\t#{window_index}\t#{session_name}\t#{window_name}"
PATIENCE = 1.0  # seconds, for a server that is stopped
SIGKILL = 9


def list_panes(socket: str) -> str:
    """Nothing if tmux is missing, or its server does not answer."""
    argv = ["tmux", "-u", "-S", socket, "list-panes", "-a", "-F", FORM]
    reading, writing = os.pipe()
    quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in (0, 2)]
    with open(reading, "rb", buffering=0) as answer:
        try:
            pid = os.posix_spawnp("tmux", argv, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, writing, 1), *quiet])
        except OSError:
            return ""
        finally:
            os.close(writing)
        said = b""
        while select.select([answer], [], [], PATIENCE)[0] and (more := answer.read(1 << 16)):
            said += more
    os.kill(pid, SIGKILL)
    os.waitpid(pid, 0)
    return said.decode(errors="replace")


def by_pane_process(socket: str) -> dict[int, TmuxWindow]:
    """A window can be in several tmux sessions. One that somebody is attached to comes first."""
    found: dict[int, TmuxWindow] = {}
    rows = [row.split("\t", 4) for row in list_panes(socket).split("\n")]
    for row in sorted(rows, key=lambda row: row[0] == "0"):
        if len(row) == 5 and row[1].isdecimal() and row[2].isdecimal():
            _, pid, index, session, window = row
            found.setdefault(int(pid), {"session": session, "window": window, "index": int(index)})
    return found


def holding(pid: int, windows: dict[int, TmuxWindow]) -> TmuxWindow | None:
    """An editor that was started from a pane passes on its variables, so the pane's process has to be above this."""
    while pid > 1 and pid not in windows:
        pid = lineage.parent(pid)
    return windows.get(pid)


def own_pid(session: Session) -> int | None:
    """Without a start time, it may be the pid of another machine's process."""
    process = session["process"]
    return process["pid"] if process and "start" in process else None


def fill_in(sessions: Iterable[Session]) -> None:
    """Set each one's `tmux`, with one call to each server that holds any."""
    servers: dict[str, dict[int, TmuxWindow]] = {}
    for session in sessions:
        if (pid := own_pid(session)) and (variable := lineage.variable(pid, "TMUX")):
            socket = variable.rsplit(",", 2)[0]
            if socket not in servers:
                servers[socket] = by_pane_process(socket)
            session["tmux"] = holding(pid, servers[socket])
