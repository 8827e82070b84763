import time
from functools import partial

from fleet import Json
from fleet.cmds import acting, common
from fleet.goals import oracle
from fleet.model.rules import state
from fleet.model.settings import Settings
from fleet.sessions import choose, hosts
from fleet.setup import config
from fleet.store import goals
from fleet.system import errors, records


def judge_there(record: Json) -> None:
    try:
        judged = hosts.ask(record["host"], "oracle", None, [record], seconds=oracle.LONGEST_WAIT)
    except errors.FleetError as error:
        errors.complain(str(error))
        judged = []
    records.emit(judged[0] if judged else record)


def judge_here(record: Json, settings: Settings) -> None:
    """Fields that fleet does not know are kept, except those of an action's result."""
    if facts := oracle.judge(record["id"], settings, by_person=True):
        kept = {} if "action" in record else record
        record = {**kept, **state.add(facts["session"], settings, time.time())}
    records.emit(record)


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
        for record in map(dict, choose.sessions(settings, words)) if words else records.read(dict):
            session = record.get("id")
            if record.get("host") and record.get("goal"):
                submit(partial(judge_there, record))
            elif isinstance(session, str) and record.get("ok") is not False and goals.get(session):
                submit(partial(judge_here, record, settings))
            else:
                records.emit(record)
