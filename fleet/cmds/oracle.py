from fleet import Json
from fleet.cmds import acting, common
from fleet.goals import oracle
from fleet.sessions import choose, hosts
from fleet.setup import config
from fleet.store import database as store
from fleet.system import errors, records


def forward(record: Json) -> None:
    try:
        judged = hosts.ask(record["host"], "oracle", None, [record], seconds=oracle.LONGEST_WAIT)
    except errors.FleetError as error:
        errors.complain(str(error))
        judged = []
    acting.emit(judged[0] if judged else record)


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
            if record.get("host") and record.get("goal"):
                submit(forward, record)
            elif (
                isinstance(record.get("id"), str) and record.get("ok") is not False and store.get(record["id"], "goal")
            ):
                submit(lambda one: acting.emit(oracle.judge(one, settings)), record)
            else:
                acting.emit(record)
