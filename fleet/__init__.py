"""Small shell commands for people who run many Claude Code sessions at once."""

# As `typing` has it, which takes 4 ms to import: a fifth of a hook's time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Json: TypeAlias = dict[str, Any]
else:
    Json = dict
