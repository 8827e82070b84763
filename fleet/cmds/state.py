from fleet.cmds import common, quick
from fleet.model.session import State


@common.command
@common.parsed("--only", common.states, "STATE,...", help="Keep only sessions in these states.")
def main(only: list[State] | None) -> None:
    """Add `state`, `reason` and `since` to the session records on stdin.

    \b
    Example:
      fleet-scan | fleet-state --only gate,error
    """
    quick.add_states(only)
