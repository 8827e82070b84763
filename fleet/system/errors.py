"""How fleet says no."""

from __future__ import annotations

import gc
import os
import sys

from fleet import TYPE_CHECKING
from fleet.system.text import visible

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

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


def warn(message: str) -> None:
    print(f"{os.path.basename(sys.argv[0])}: {visible(message)}", file=sys.stderr)


def complain(message: str) -> None:
    """Report a fault that spoils the exit status but not the rest of the work."""
    warn(message)
    fail()


def complain_once(message: str) -> None:
    """For a command that looks again and again."""
    if message not in complaints:
        complaints.add(message)
        complain(message)


def leave(code: int) -> NoReturn:
    gc.freeze()  # or Python's last act is to search all its objects for cycles, which takes 2 ms
    sys.exit(code)


def run(work: Callable[[], object]) -> NoReturn:
    """Run a command, turning each expected failure into one message and an exit status."""
    try:
        work()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        fail(130)
    except FleetError as error:
        warn(str(error) + (f"\nTry: {error.hint}" if error.hint else ""))
        fail(2 if isinstance(error, Misuse) else 1)
    except OSError as error:
        complain(str(error))
    leave(status)
