"""The commands of the table's pipe and of the sweep, which skip click when they are given no arguments.

Importing click takes longer than a whole repeat scan, and these run in pickers and status bars.
"""

import sys
import time

from fleet import Json
from fleet.setup import config
from fleet.system import errors, records

STEP_SECONDS = 600


def start(name: str) -> None:
    """Hand a command line that has arguments over to click, which does not return."""
    if len(sys.argv) > 1 or config.REMOTE == "options":
        __import__(f"fleet.cmds.{name}", fromlist=["main"]).main()


def add_states(only: list[str] | None = None) -> None:
    from fleet.model.rules.state import add

    settings = config.load()

    def stated(record: Json) -> Json:
        return add(record, settings, time.time())

    records.emit_all(session for session in records.read(stated) if not only or session["state"] in only)


def scan() -> None:
    start("scan")
    from fleet.sessions.everywhere import recent

    errors.run(lambda: records.emit_all(recent(config.load())))


def state() -> None:
    start("state")
    errors.run(add_states)


def fmt() -> None:
    start("fmt")
    from fleet.views.formats import show

    errors.run(lambda: show(config.load()))


def sweep_step(name: str, dry_run: bool = False) -> None:
    """One at a time, and for a bounded time: what a step leaves undone, the next sweep takes up."""
    import signal

    from fleet.system import locks

    settings = config.load()
    signal.alarm(STEP_SECONDS)
    try:
        with locks.held(f"step-{name}", 0):
            for result in __import__(f"fleet.night.{name}", fromlist=["run"]).run(settings, dry_run):
                errors.fail(not result["ok"])
                records.emit_all([result])
    except locks.Busy:
        return


def resume_due() -> None:
    start("resume_due")
    errors.run(lambda: sweep_step("due"))


def reap() -> None:
    start("reap")
    errors.run(lambda: sweep_step("reap"))
