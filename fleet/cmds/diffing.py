"""What fleet-diff does. For tasks on this machine it needs neither click nor a scan."""

import os
import sys
from collections.abc import Iterator

from fleet.backlog import diff
from fleet.backlog.diff import Diff
from fleet.cmds import choosing, quick
from fleet.cmds.choosing import Chosen
from fleet.git import pager
from fleet.model.remote import DiffQuery
from fleet.model.settings import Settings
from fleet.setup import config
from fleet.store import tasks
from fleet.system import errors, records, text
from fleet.system.errors import FleetError
from fleet.views import change


def from_host(host: str, word: str, query: DiffQuery) -> tuple[str, Diff]:
    from fleet.sessions import hosts  # noqa: PLC0415 - 8 ms

    answer = hosts.ask(host, "diff", {**query, "tasks": [word]})
    found = next((one for one in answer if "withheld" in one), None)
    if not found:
        raise FleetError(f"{host} has no change to show for {word}")
    return f"{host}:{found['name']}", Diff(
        bytes.fromhex(found["bytes"]).decode(errors="surrogateescape"), found["withheld"]
    )


def diff_of(chosen: Chosen, query: DiffQuery, settings: Settings) -> tuple[str, Diff]:
    """With its name."""
    if chosen.refusal:
        raise chosen.refusal
    if chosen.host:
        return from_host(chosen.host, chosen.word, query)
    if chosen.task:
        return chosen.task["name"], diff.of_task(chosen.task, query["stat"], settings)
    from fleet.sessions import choose  # noqa: PLC0415 - 10 ms, for the scan

    try:
        session = choose.find(settings, chosen.word)
    except FleetError as error:
        raise FleetError(str(error).replace("no session matches", "no task or session matches")) from None
    if session["host"]:
        return from_host(session["host"], session["id"], query)
    if own := tasks.of_sessions([session["id"]]):
        return own[0]["name"], diff.of_task(own[0], query["stat"], settings)
    return session["name"] or session["id"][:8], diff.of_session(session, query["stat"], settings)


def diffs(query: DiffQuery) -> Iterator[tuple[str, Diff]]:
    settings = config.load()
    for chosen in choosing.tasks(query["tasks"], settings):
        try:
            yield diff_of(chosen, query, settings)
        except FleetError as error:
            errors.complain(str(error))


def serve(query: DiffQuery) -> None:
    for name, found in diffs(query):
        records.emit(
            {"name": name, "bytes": found.text.encode(errors="surrogateescape").hex(), "withheld": found.withheld}
        )


def show(query: DiffQuery) -> None:
    """In a pipe it is git's bytes, which `git apply` takes. A terminal gets no control character."""
    found, shown = list(diffs(query)), b""
    for name, one in found:
        title = (
            f"{text.paint(f'# {text.line(name)}', 'yellow', text.colourful())}\n" if len(query["tasks"]) != 1 else ""
        )
        body = (
            "".join(f"{line}\n" for line in change.lines(one.text, query["stat"], text.colourful()))
            if sys.stdout.isatty()
            else one.text
        )
        notes = "".join(f"{line}\n" for line in change.withheld(one.withheld, text.colourful()))
        shown += (title + body + notes).encode(errors="surrogateescape")
    if shown and sys.stdout.isatty():
        pager.show(shown, os.getcwd())
    else:
        records.write(shown)


def main() -> None:
    """Importing click would take a third of its time, so that is left for the other options and for mistakes."""
    words = [word for word in sys.argv[1:] if word != "--stat"]
    if any(word.startswith("-") for word in words):
        quick.click_if_needed("diff")
    errors.run(lambda: show({"tasks": words, "stat": "--stat" in sys.argv}))
