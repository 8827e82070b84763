"""What follows the end of a turn: its verdict, and the next job."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from fleet.goals import lapse, oracle
from fleet.model.event import Result
from fleet.model.rules import busy
from fleet.model.rules import goals as rules
from fleet.model.settings import Settings
from fleet.night import awake, reap, sleeper, wake
from fleet.night.dispatch import Dispatcher
from fleet.sessions import scan
from fleet.store import goals, machine
from fleet.system import errors, locks, times

OTHER_HOOKS = 600  # seconds for which the person's own hooks may keep a turn from ending
RECORDING = 3  # seconds for which the transcript may lag behind
JUDGES = 4  # at once, in a sweep


def wait_for_end(session: str, settings: Settings) -> None:
    """A hook runs while its turn still counts as running."""

    def has_ended() -> bool:
        facts = scan.facts_of(settings, session)
        return not facts or facts["failure"] is not None or not busy.is_working(facts["session"])

    def is_recorded() -> bool:
        facts = scan.facts_of(settings, session)
        return not facts or facts["session"]["turn"] != "open"

    if times.until(has_ended, 2, every=0.05) or times.until(has_ended, OTHER_HOOKS, every=0.5):
        times.until(is_recorded, RECORDING, every=0.1)


def follow_up(session: str, settings: Settings, sweep: bool) -> list[Result]:
    oracle.judge(session, settings, login_needed=sweep)
    results = Dispatcher(settings, machine.last_sweep(), sweep).serve(session)
    if facts := scan.facts_of(settings, session):
        reap.review(facts, settings)
    wake.backlog_for(session)
    sleeper.call(settings, None if sweep else session)
    awake.keep(settings)
    return results


def after_turn(session: str, settings: Settings) -> list[Result]:
    """The step that a hook starts."""
    try:
        with locks.held(f"turn-{session}", 0):
            wait_for_end(session, settings)
    except locks.Busy:  # an earlier step still waits, as its turn went on
        return []
    return follow_up(session, settings, sweep=False)


def judge_all(settings: Settings) -> Iterator[Result]:
    """The last step of a sweep: the turns that no hook's step has judged, and the trees that have changed."""

    def follow(session: str) -> list[Result]:
        try:
            with locks.held(f"sweep-{session}", 0):
                return follow_up(session, settings, sweep=True)
        except locks.Busy:  # an earlier sweep still waits for this verdict
            return []
        except Exception as error:
            errors.complain(f"{session[:8]}: {errors.explain(error)}")
            return []

    now = time.time()
    found = scan.gather(settings, now - times.DAY, goals.being_driven())
    for facts in found.values():
        lapse.review(facts, settings)
    due = [session for session, facts in found.items() if rules.due_for_verdict(facts, settings, now)]
    with ThreadPoolExecutor(JUDGES) as pool:
        for results in pool.map(follow, due):
            yield from results
