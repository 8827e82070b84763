from fleet import acting, choose, config, records, store
from fleet.cmds import common
from fleet.goals import oracle


@common.command
@common.sessions
def main(words: tuple[str, ...]) -> None:
    """Judge each goal-bound session's finished turn, once, and print every record again.

    The checks run the agent's code as you, outside Claude Code's permissions. So the protected paths are
    compared first, and if they have changed no check runs.

    \b
    Example:
      fleet-watch | fleet-oracle | fleet-drive
    """
    settings = config.load()
    with acting.side_by_side(4) as submit:
        for record in choose.sessions(settings, words) if words else records.read(dict):
            if isinstance(record.get("id"), str) and record.get("ok") is not False and store.get(record["id"], "goal"):
                submit(lambda one: acting.emit(oracle.judge(one, settings)), record)
            else:
                acting.emit(record)
