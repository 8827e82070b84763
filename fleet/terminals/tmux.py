"""tmux, on whichever server holds the pane."""

import glob
import os
import re
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial, reduce

from fleet.system import programs
from fleet.system.errors import FleetError
from fleet.terminals.base import QUIET, Occupant, Pane, Refused

NAME = "tmux"
TYPES = True


@cache
def raw_paste(socket: str) -> list[str]:
    """From 3.7 on, a paste has its control characters defused unless -S says not to."""
    found = re.search(r"(\d+)\.(\d+)", programs.output(["tmux", "-S", socket, "display-message", "-p", "#{version}"]))
    return ["-S"] if not found or (int(found[1]), int(found[2])) >= (3, 7) else []


def keys_lately() -> str:
    """A format that is true of a pane which a client's keys go to, if there were any just now. Attaching is none."""
    conditions = [
        "#{window_active}",
        "#{||:#{pane_active},#{pane_synchronized}}",
        f"#{{>=:#{{session_activity}},{int(time.time()) - QUIET}}}",
        "#{!=:#{session_activity},#{session_last_attached}}",
    ]
    return reduce(lambda one, other: f"#{{&&:{one},{other}}}", conditions, "#{session_attached}")


class TmuxPane(Pane):
    terminal = NAME

    def __init__(self, socket: str, pane: str) -> None:
        self.socket, self.id = socket, pane

    def call(self, *arguments: str, stdin: str = "") -> str:
        return programs.output(["tmux", "-u", "-S", self.socket, *arguments], stdin)

    def read(self) -> str:
        # With one line of history, which the notice of a dead pane pushes its program's first words into.
        return self.call("capture-pane", "-p", "-S", "-1", "-t", self.id)

    def cursor(self) -> tuple[int, int] | None:
        said = self.call("display-message", "-p", "-t", self.id, "#{cursor_x} #{cursor_y} #{pane_height}").split()
        return (int(said[0]), int(said[2]) - int(said[1]) - 1) if said else None

    def faint(self) -> str:
        shown, dim, found = self.call("capture-pane", "-p", "-e", "-t", self.id), False, ""
        for codes, text in re.findall(r"\x1b\[([\d;:]*)m([^\x1b]*)", shown):
            for code in re.sub(r"\b[345]8;(5;\d+|2(;\d+){3})", "39", codes).split(";"):  # less the colours' own numbers
                dim = code == "2" or (dim and code not in ("", "0", "22"))
            found += text if dim else ""
        return found

    def load(self, text: str) -> tuple[str, list[str]]:
        """A buffer with the text, and the command that pastes it.

        Unlike send-keys, that reaches a pane in copy mode and none that is synchronized with it. The buffer is
        loaded first, so that a fleet which is killed meanwhile pastes no part of it.
        """
        buffer = f"fleet-{os.urandom(6).hex()}"
        self.call("load-buffer", "-b", buffer, "-", stdin=text)
        return buffer, ["paste-buffer", "-r", "-d", *raw_paste(self.socket), "-b", buffer, "-t", self.id]

    def type(self, text: str) -> None:
        self.call(*self.load(text)[1])

    def type_alone(self, text: str, unless: str | None = None) -> bool:
        buffer, paste = self.load(text)
        taken = f"#{{||:{keys_lately()},#{{C/r:{unless}}}}}" if unless else keys_lately()
        refusal = f"delete-buffer -b {buffer} ; display-message -p taken"
        return not self.call("if-shell", "-F", "-t", self.id, taken, refusal, " ".join(paste))

    def in_use(self) -> bool:
        return self.call("display-message", "-p", "-t", self.id, keys_lately()).strip() == "1"

    def focus(self, watch: bool) -> Callable[[], None] | None:
        own = socket_of(os.environ.get("TMUX"))
        if own and os.path.realpath(own) == os.path.realpath(self.socket):  # on macOS, /tmp is a link
            self.call("switch-client", "-t", self.id)
            return None
        if not programs.terminal():
            raise FleetError("there is no terminal here to attach", self.hint())
        argv = ["tmux", "-S", self.socket, "attach-session", "-t", self.id]
        if watch:
            argv.append("-r")
        return partial(programs.interactive, argv, {k: v for k, v in os.environ.items() if k != "TMUX"})

    def hint(self) -> str:
        return shlex.join(["tmux", "-S", self.socket, "attach", "-t", self.id])

    def visited(self) -> bool:
        return bool(self.call("display-message", "-p", "-t", self.id, "#{session_last_attached}").strip("0\n"))

    def linger(self, on: bool) -> None:
        with suppress(programs.Failed):
            if on:
                self.call("set-option", "-p", "-t", self.id, "remain-on-exit", "on")
            else:
                self.call("set-option", "-p", "-u", "-t", self.id, "remain-on-exit")
                self.call("if-shell", "-F", "-t", self.id, "#{pane_dead}", f"kill-pane -t {self.id}")


def socket_of(variable: str | None) -> str | None:
    return variable.rsplit(",", 2)[0] if variable else None


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get("TMUX"))


def find(occupant: Occupant) -> Pane | None:
    named = socket_of(occupant.env.get("TMUX"))
    usual = glob.glob(f"{glob.escape(os.environ.get('TMUX_TMPDIR') or '/tmp')}/tmux-{os.getuid()}/*")
    # Pane ids and tty names are both reused, so the pane's own process has to be this one or above it.
    form = "#{pane_id} #{pane_tty} #{pane_pid} #{pane_input_off}"
    for socket in [named] if named else usual:
        done = programs.run(["tmux", "-u", "-S", socket, "list-panes", "-a", "-F", form])
        for pane, tty, pid, off in (row.split(" ") for row in done.stdout.splitlines()):
            if tty == occupant.tty and int(pid) in occupant.pids:
                if off == "1":
                    raise Refused("its tmux pane has input turned off", f"tmux select-pane -e -t {pane}")
                return TmuxPane(socket, pane)
    return None


def open(argv: Sequence[str], cwd: str, title: str, apart: bool = False) -> Pane:
    """A window beside the caller's or, outside tmux or when `apart`, a detached session."""
    started = ["-d", "-P", "-F", "#{pane_id} #{exit-unattached} #{socket_path}", "--", *argv]
    if os.environ.get("TMUX") and not apart:
        commands = ["new-window", "-n", title, *started]
    else:
        taken = programs.run(["tmux", "-u", "list-sessions", "-F", "#S"]).stdout.split("\n")
        name = f"{title}-{os.urandom(2).hex()}" if title in taken else title
        commands = ["new-session", "-s", name, "-n", title, "-x", "160", "-y", "50", *started]
        commands += [";", "set-option", "-t", f"={name}:", "destroy-unattached", "off"]
    try:
        said = programs.output(["tmux", "-u", *commands], cwd="/")
    except programs.Failed as error:
        if "server exited" not in str(error):
            raise
        said = programs.output(["tmux", "-u", *commands], cwd="/")  # its last pane had just closed
    pane, ends_unattached, socket = said.strip().split(" ", 2)
    if ends_unattached == "1" and not programs.run(["tmux", "-S", socket, "list-clients"]).stdout:
        raise FleetError("tmux ends with nobody attached, as its option exit-unattached is on; turn that off")
    return TmuxPane(socket, pane)
