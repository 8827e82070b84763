"""What fleet-oracle does, with or without click."""

import signal
import time
from functools import partial

from fleet import Json
from fleet.goals import oracle
from fleet.model.facts import Facts
from fleet.model.remote import OracleOrder
from fleet.model.rules import state
from fleet.model.settings import Settings
from fleet.night import wake
from fleet.sessions import choose, hosts, scan
from fleet.setup import config
from fleet.store import goals
from fleet.system import errors, records, tasks


def judge_there(record: Json, order: OracleOrder) -> None:
    try:
        judged = hosts.ask(record["host"], "oracle", {**order, "sessions": []}, [record], seconds=oracle.LONGEST_WAIT)
    except errors.FleetError as error:
        errors.complain(str(error))
        judged = []
    records.emit(judged[0] if judged else record)


def facts_after(session: str, order: OracleOrder, settings: Settings) -> Facts | None:
    if not order["again"] and not order["accept"]:
        return oracle.judge(session, settings, by_person=True)
    try:
        return oracle.accept(session, settings) if order["accept"] else oracle.judge_again(session, settings)
    except errors.FleetError as error:
        errors.complain(f"{session[:8]}: {error}" + (f"\nTry: {error.hint}" if error.hint else ""))
        return scan.facts_of(settings, session)


def judge_here(record: Json, order: OracleOrder, settings: Settings) -> None:
    """Fields that fleet does not know are kept, except those of an action's result."""
    if facts := facts_after(record["id"], order, settings):
        kept = {} if "action" in record else record
        record = {**kept, **state.add(facts["session"], settings, time.time())}
        if record["goal"] and record["goal"]["task"]:
            wake.backlog()
    records.emit(record)


def run(order: OracleOrder) -> None:
    settings, words = config.load(), order["sessions"]
    asked_for = bool(words) and (order["again"] or order["accept"])
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # the checks end with this process, and are not waited for
    with tasks.side_by_side(4) as submit:
        for record in map(dict, choose.sessions(settings, words)) if words else records.read(dict):
            session = record.get("id")
            if record.get("host") and record.get("goal"):
                submit(partial(judge_there, record, order))
            elif isinstance(session, str) and record.get("ok") is not False and (asked_for or goals.get(session)):
                submit(partial(judge_here, record, order, settings))
            else:
                records.emit(record)
