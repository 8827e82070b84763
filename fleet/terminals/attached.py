"""A background session, which has no terminal: fleet lends one of its own to the command that attaches to it."""

import os
import re
import select
import shlex
import subprocess
import termios
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from fleet.system import programs
from fleet.system.errors import FleetError
from fleet.terminals.base import Pane

ROWS, COLUMNS = 50, 160
UNKNOWN_TO_PYTE = rb"\x1b\[[<>=][0-9;]*[a-zA-Z]|\x1b\[\?[0-9;]*(?:\$p|[nmu])|\x1b[P_][^\x1b]*\x1b\\"


class AttachedPane(Pane):
    terminal = "attach"

    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        self.argv, self.env = argv, env
        self.child: subprocess.Popen[bytes] | None = None

    def connect(self) -> None:
        import pyte  # noqa: PLC0415 - 26 ms

        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLUMNS))
        env = {k: v for k, v in self.env.items() if k != "TMUX"} | {"TERM": "xterm-256color"}
        self.child = subprocess.Popen(
            self.argv, stdin=slave, stdout=slave, stderr=slave, env=env, start_new_session=True
        )
        os.close(slave)
        select.select([self.master], [], [], 10)

    def read(self) -> str:
        if not self.child:
            self.connect()
        data = b""
        try:
            while len(data) < 1 << 20 and select.select([self.master], [], [], 0.01)[0]:
                chunk = os.read(self.master, 1 << 16)
                if not chunk:
                    raise EOFError
                data += chunk
        except (OSError, EOFError):
            raise FleetError(f"{self.hint()} ended early", self.hint()) from None
        self.stream.feed(re.sub(UNKNOWN_TO_PYTE, b"", data))
        return "\n".join(self.screen.display)

    def type(self, text: str) -> None:
        data = text.encode()
        while data:
            self.read()  # else both sides could wait on a full buffer
            data = data[os.write(self.master, data[:1024]) :]

    def focus(self, watch: bool) -> Callable[[], None]:
        if not programs.terminal():
            raise FleetError("there is no terminal here to attach", self.hint())
        return partial(programs.interactive, self.argv, self.env)

    def hint(self) -> str:
        return shlex.join(self.argv)

    def close(self) -> None:
        if self.child:
            self.child.kill()
            self.child.wait()
            os.close(self.master)
