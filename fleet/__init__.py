"""Small shell commands for people who run many Claude Code sessions at once."""

import sys

# As `typing` has it, which takes 4 ms to import: a fifth of a hook's time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any, TypeAlias

    Json: TypeAlias = dict[str, Any]
else:
    Json = dict


def quiet_at_interrupt(kind: type[BaseException], error: BaseException, trace: "TracebackType | None") -> None:
    """For a Ctrl-C during the imports, before system/errors.py is there to handle it."""
    if kind is not KeyboardInterrupt:
        sys.__excepthook__(kind, error, trace)


sys.excepthook = quiet_at_interrupt
