"""The first program in a new pane. It asks its parent command what to become.

So a prompt or a secret passes through no terminal's quoting rules, no shell and no file.
"""

import json
import os
import re
import socket
import sys


def main() -> None:
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(sys.argv[1])
        line.sendall(f"{os.getpid()}\n".encode())
        order = json.loads(line.makefile("rb").read())
    changed = {**os.environ, **order["env"], "PWD": order["cwd"]}
    env = {k: v for k, v in changed.items() if v is not None and not re.fullmatch(order["drop"], k)}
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
