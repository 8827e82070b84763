"""Which tasks a command is about, on which machine: its arguments, or else the records on its stdin."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fleet import Json
from fleet.backlog import naming
from fleet.model.remote import TasksQuery
from fleet.model.settings import Settings
from fleet.model.task import Task
from fleet.sessions import everywhere, handles
from fleet.system import records
from fleet.system.errors import FleetError, Misuse


class Chosen(NamedTuple):
    word: str
    task: Task | None = None  # if it is on this machine
    host: str | None = None
    refusal: FleetError | None = None


def unknown(word: str) -> FleetError:
    return FleetError(f"no task matches {word!r}", "fleet-tasks --all")


def here(word: str) -> Chosen:
    try:
        return Chosen(word, naming.find(word))
    except FleetError as error:
        return Chosen(word, refusal=error)


def anywhere(word: str, settings: Settings) -> Chosen:
    """One on this machine wins."""
    found = here(word)
    if found.task or found.refusal:
        return found
    if parts := handles.on_host(word):
        host, name = parts
        return Chosen(name, host=host)
    there = list(everywhere.ask(settings, "tasks", TasksQuery(tasks=[word], since=None), quiet=True))
    if len(there) > 1:
        names = ", ".join(f"{one['host']}:{word}" for one in there)
        return Chosen(word, refusal=FleetError(f"several hosts have such a task; name one of {names}"))
    return Chosen(there[0]["task"], host=there[0]["host"]) if there else found


def from_record(record: Json) -> Chosen | None:
    """A task's, a session's, or the result of an action that went well."""
    if record.get("ok") is False:
        return None
    word = record.get("task") or record.get("id")
    if not isinstance(word, str):
        raise ValueError("the record names no task")
    if record.get("demo"):
        return Chosen(word, refusal=FleetError("it is a part of the demo, and nothing acts on that"))
    return Chosen(word, host=str(record["host"])) if record.get("host") else here(word)


def tasks(words: Sequence[str], settings: Settings) -> Iterator[Chosen]:
    """Each once."""
    if not words and sys.stdin.isatty():
        raise Misuse("name a task, or pipe records in", "fleet-tasks")
    seen = set()
    for chosen in (anywhere(word, settings) for word in words) if words else filter(None, records.read(from_record)):
        key = chosen.host, chosen.task["task"] if chosen.task else chosen.word
        if key not in seen:
            seen.add(key)
            yield chosen
