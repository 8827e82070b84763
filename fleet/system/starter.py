"""The first program in a new pane. It asks its parent command what to become.

So a prompt or a secret passes through no terminal's quoting rules, no shell and no file, and the program has
nothing of the environment that the terminal itself was started with.
"""

import json
import os
import socket
import sys

from fleet.system import panes


def main() -> None:
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(sys.argv[1])
        line.sendall(f"{os.getpid()}\n".encode())
        order = json.loads(line.makefile("rb").read())
    env = {**order["env"], **panes.of_pane(os.environ), "PWD": order["cwd"]}
    os.chdir(order["cwd"])
    os.execvpe(order["argv"][0], order["argv"], env)


if __name__ == "__main__":
    import signal

    for ignored in signal.SIGPIPE, signal.SIGXFSZ:  # by Python, and a new program would inherit that
        signal.signal(ignored, signal.SIG_DFL)
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"fleet could not start the session: {error}")
