"""How fleet says no."""

from __future__ import annotations

import gc
import os
import sys

from fleet import TYPE_CHECKING
from fleet.system import paths
from fleet.system.text import brief, visible

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn, TextIO

# What data of an unexpected shape raises, wherever it is first touched.
MALFORMED = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
status = 0
complaints: set[str] = set()


class FleetError(Exception):
    """A refusal or an expected failure: the reason, and a command to paste where one exists."""

    def __init__(self, reason: str, hint: str | None = None) -> None:
        super().__init__(reason)
        self.hint = hint


class Misuse(FleetError):
    """The command line or a setting is wrong."""


def fail(code: int = 1) -> None:
    """Set the exit status, and carry on."""
    global status
    status = max(status, code)


def to_stderr(text: str) -> None:
    """A message that cannot be written stops no work."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def warn(message: str) -> None:
    to_stderr(f"{os.path.basename(sys.argv[0])}: {visible(message)}\n")


def complain(message: str) -> None:
    """Report a fault that spoils the exit status but not the rest of the work."""
    warn(message)
    fail()


def complain_once(message: str) -> None:
    """For a command that looks again and again."""
    if message not in complaints:
        complaints.add(message)
        complain(message)


def explain(error: Exception) -> FleetError:
    """Any exception as a refusal. An unexpected one leaves its traceback in the sweep's log."""
    if isinstance(error, FleetError):
        return error
    import traceback  # noqa: PLC0415 - 3 ms

    paths.append_log("sweep.log", "".join(traceback.format_exception(error)))
    return FleetError(f"fleet met a fault of its own: {error!r}", f"tail -n 40 {paths.tilde(paths.log_file())}")


def open_closed_streams() -> None:
    """Put /dev/null in the place of each, or the next file to be opened would become stdin, stdout or stderr."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="replace"))


def discard(stream: TextIO) -> None:
    """Give up on a stream, which Python would otherwise try again at the exit, and loudly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def flush_stdout() -> bool:
    """False if it takes no more. A reader that has left is no fault."""
    try:
        sys.stdout.flush()
    except OSError as error:
        discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            complain(f"cannot write to stdout: {error.strerror}")
        return False
    return True


def has_working_directory() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return False
    return True


def refusal_for(error: Exception) -> FleetError:
    """What the system refuses is due to the input or the surroundings, and is no fault of fleet's."""
    if isinstance(error, FileNotFoundError) and not error.filename and not has_working_directory():
        return FleetError("the working directory has been deleted", "cd")
    if isinstance(error, OSError):
        return FleetError(str(error))
    if isinstance(error, UnicodeEncodeError):
        return FleetError(f"{brief(error.object)!a} is not {error.encoding.upper()} text")
    if isinstance(error, ValueError) and "embedded null" in str(error):
        return FleetError("a path or a command cannot hold a NUL character")
    return explain(error)


def report(error: Exception) -> None:
    """As one message, and the exit status."""
    if isinstance(error, BrokenPipeError):
        return
    if isinstance(error, OSError) and not flush_stdout():  # then it was stdout's, which has been said
        return
    refusal = refusal_for(error)
    warn(str(refusal) + (f"\nTry: {refusal.hint}" if refusal.hint else ""))
    fail(2 if isinstance(refusal, Misuse) else 1)


def leave(code: int) -> NoReturn:
    gc.freeze()  # or Python's last act is to search all its objects for cycles, which takes 2 ms
    sys.exit(code)


def run(work: Callable[[], object]) -> NoReturn:
    """Run a command, turning any failure into one message and an exit status."""
    open_closed_streams()
    try:
        work()
    except KeyboardInterrupt:
        fail(130)
    except Exception as error:
        report(error)
    flush_stdout()
    to_stderr("")  # what click could not write is still there
    leave(status)
