"""The commands of the table's pipe, which skip click when they are given no arguments.

Importing click takes longer than a whole repeat scan, and these run in pickers and status bars.
"""

import sys
import time

from fleet import Json, config, errors, records


def start(name: str) -> None:
    """Hand a command line that has arguments over to click, which does not return."""
    if len(sys.argv) > 1:
        __import__(f"fleet.cmds.{name}", fromlist=["main"]).main()


def add_states(only: list[str] | None = None) -> None:
    from fleet.state import add

    settings = config.load()

    def stated(record: Json) -> Json:
        return add(record, settings, time.time())

    records.emit_all(session for session in records.read(stated) if not only or session["state"] in only)


def scan() -> None:
    start("scan")
    from fleet.scan import recent

    errors.run(lambda: records.emit_all(recent(config.load())))


def state() -> None:
    start("state")
    errors.run(add_states)


def fmt() -> None:
    start("fmt")
    from fleet.views.formats import show

    errors.run(lambda: show(config.load()))
