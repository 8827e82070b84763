"""Small shell commands for people who run many Claude Code sessions at once."""

# Importing `typing` would cost every hook a fifth of its time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Json: TypeAlias = dict[str, Any]
else:
    Json = dict
