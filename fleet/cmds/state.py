from fleet.cmds import common, quick
from fleet.model.session import State


@common.command
@common.parsed("--only", common.states, "STATE,...", help="Keep only sessions in these states.")
def main(only: list[State] | None) -> None:
    """Add each session's state to the records on stdin.

    The fields are `state`, `reason` and `since`. A record without `process`, such as a bare id, is looked up.

    \b
    Example:
      fleet-scan | fleet-state --only gate,error
    """
    quick.add_states(only)
