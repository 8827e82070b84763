"""A program that stands in a pipe. When the reader stops early, it lets the writer finish all the same.

Otherwise a test run would die of `| head` before it could fail. It gives up on a writer that seems endless, such
as `yes`, or after the seconds in its argument, and then exits with GAVE_UP.
"""

import os
import sys
import time

GAVE_UP = 3
MOST_BYTES, MOST_LINES = 32 << 20, 200_000


def pass_on() -> None:
    with open(1, "wb", closefd=False) as out:
        while chunk := os.read(0, 1 << 16):
            out.write(chunk)
            out.flush()


def drain(seconds: float) -> bool:
    """Whether the writer came to its end."""
    deadline, size, lines = time.monotonic() + seconds, 0, 0
    while chunk := os.read(0, 1 << 16):
        size += len(chunk)
        lines += chunk.count(b"\n")
        if size > MOST_BYTES or lines > MOST_LINES or time.monotonic() > deadline:
            return False
    return True


if __name__ == "__main__":
    try:
        pass_on()
    except BrokenPipeError:
        sys.exit(0 if drain(float(sys.argv[1])) else GAVE_UP)
