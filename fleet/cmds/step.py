"""The steps that run with nobody watching: those of a sweep, and those that actions/steps.py starts."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import contextmanager, suppress

from fleet import TYPE_CHECKING
from fleet.actions import notify
from fleet.night import outage, sleeper
from fleet.setup import config
from fleet.system import errors, locks, paths, records, secrets

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from fleet.model.event import News, Result
    from fleet.model.settings import Settings

LONGEST_STEP = 600  # seconds


def load_settings() -> Settings:
    """Nobody reads this step's messages, so the person is told of a fault: once for each saving of the file."""
    settings, faults = config.read()
    if faults:
        path = paths.config_file()
        saved = os.path.getmtime(path) if os.path.exists(path) else None
        detail = f"Nothing is resumed or driven until this is put right: {faults[0]}."
        news: News = {"kind": "settings", "key": f"{saved}:{faults[0]}", "detail": detail}
        notify.once(settings, None, "settings", news, "fleet-doctor")
        raise errors.Misuse(faults[0])
    return settings


def emit(results: Iterable[Result]) -> None:
    for result in results:
        if not result["ok"]:
            errors.fail()
        records.emit({**result, "detail": secrets.mask(result["detail"])})  # it goes into the log


@contextmanager
def watching_store() -> Iterator[None]:
    settings = config.read()[0]
    try:
        outage.tell_of_loss(settings)
        yield
    finally:
        outage.tell_of_fault(settings)


def of_sweep(name: str, run: Callable[[Settings, bool], Iterable[Result]], dry_run: bool) -> None:
    """One at a time, and for a bounded time: what a step leaves undone, the sleeper or the next sweep takes up."""
    if dry_run:
        emit(run(config.load(), True))
        return
    signal.alarm(LONGEST_STEP)
    with watching_store(), suppress(locks.Busy), locks.held(f"step-{name}", 0, needed=False):
        settings = load_settings()
        emit(run(settings, False))
        sleeper.call(settings, None)
        if name == "due":
            outage.note_recovery()


def judge() -> None:
    from fleet.night import turns  # noqa: PLC0415 - 50 ms

    emit(turns.judge_all(load_settings()))


def after_turn(session: str) -> None:
    from fleet.night import turns  # noqa: PLC0415 - 51 ms

    emit(turns.after_turn(session, load_settings()))


def sleep(environment: str) -> None:
    emit(sleeper.run(environment, load_settings))


def first_prompt(session: str) -> None:
    from fleet.night import spawn  # noqa: PLC0415 - 50 ms

    emit([spawn.first_prompt(session, sys.stdin.read(), load_settings())])


def baseline(session: str) -> None:
    from fleet.goals import oracle  # noqa: PLC0415 - 50 ms

    oracle.run_baseline(session, load_settings())


def backlog(caller: str) -> None:
    from fleet.backlog import shift  # noqa: PLC0415 - 70 ms

    shift.run(load_settings(), sweep=caller == "sweep")


def start_task(task: str) -> None:
    from fleet.backlog import shift, start  # noqa: PLC0415 - 70 ms

    emit(start.run(task, load_settings()))
    shift.run(load_settings())


def land(repository: str) -> None:
    from fleet.backlog import shift  # noqa: PLC0415 - 70 ms

    shift.land_all(repository, load_settings())


def look_out(_: str) -> None:
    from fleet.night import lookout  # noqa: PLC0415 - 50 ms, for watchfiles

    lookout.run(sys.stdin.fileno())


DETACHED: dict[str, Callable[[str], None]] = {
    "after-turn": after_turn,
    "sleeper": sleep,
    "first-prompt": first_prompt,
    "baseline": baseline,
    "backlog": backlog,
    "start-task": start_task,
    "land": land,
    "lookout": look_out,
}


def detached(name: str, argument: str) -> None:
    with watching_store():
        DETACHED[name](argument)


if __name__ == "__main__":
    _, name, argument = sys.argv
    sys.argv[0] = f"fleet {name}"  # for its messages
    errors.run(lambda: detached(name, argument))
