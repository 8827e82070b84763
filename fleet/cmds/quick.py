"""The commands of the table's pipe and of the sweep, which skip click when they are given no arguments.

Importing click takes longer than a whole repeat scan, and these run in pickers and status bars. For the same
reason each imports only what it needs, which saves it from 2 to 10 ms.
"""

# ruff: noqa: PLC0415
from __future__ import annotations

import gc
import sys
import time

from fleet import TYPE_CHECKING, Json
from fleet.setup import config
from fleet.system import errors, records

if TYPE_CHECKING:
    from fleet.model.session import State


def click_if_needed(name: str) -> None:
    """Hand a command line that has arguments over to click, which does not return."""
    if len(sys.argv) > 1:
        __import__(f"fleet.cmds.{name}", fromlist=["main"]).main()


def add_states(only: list[State] | None = None) -> None:
    from fleet.model.rules import state as rules
    from fleet.sessions import piped

    settings = config.load()

    def with_state(record: Json) -> Json:
        if record.keys() >= {"task", "status"} and not piped.is_session(record):  # a task has no state
            return record
        session = piped.session_from(record)
        if "process" not in record:  # a filter left it out, which is not to say that there is none
            from fleet.sessions import choose

            session = choose.looked_up(settings, session)
        return {**record, **rules.of(session, settings, time.time())}

    records.emit_all(record for record in records.read(with_state) if not only or record.get("state") in only)


def scan() -> None:
    """A plain search needs no click either."""
    text = sys.argv[2] if len(sys.argv) == 3 and sys.argv[1] == "--grep" else ""
    if not text.strip():
        click_if_needed("scan")
    gc.disable()  # records have no cycles
    from fleet.sessions import everywhere

    def work() -> None:
        settings = config.load()
        records.emit_all(everywhere.that_said(settings, text) if text else everywhere.recent(settings))

    errors.run(work)


def state() -> None:
    click_if_needed("state")
    errors.run(add_states)


def fmt() -> None:
    unfolded = sys.argv[1:] == ["--all"]
    if not unfolded:
        click_if_needed("fmt")
    from fleet.views import formats

    errors.run(lambda: formats.show(config.load(), unfolded))


def resume_due() -> None:
    click_if_needed("resume_due")
    from fleet.cmds import step
    from fleet.night import due

    errors.run(lambda: step.of_sweep("due", due.run, dry_run=False))


def reap() -> None:
    click_if_needed("reap")
    from fleet.cmds import step
    from fleet.night import reap as reaping

    errors.run(lambda: step.of_sweep("reap", reaping.run, dry_run=False))


def oracle() -> None:
    """Sessions need no click either. Searching all that it loads for cycles meanwhile would take 16 ms."""
    if any(word.startswith("-") for word in sys.argv[1:]):
        click_if_needed("oracle")
    gc.disable()
    from fleet.cmds import judging

    gc.freeze()
    gc.enable()
    errors.run(lambda: judging.run({"sessions": sys.argv[1:], "again": False, "accept": False}))
