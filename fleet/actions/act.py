"""What every action shares: the session's lock, a fresh look, a result and an event."""

import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet import Json, terminals
from fleet.agents.claude import launch, registry
from fleet.model.rules import state
from fleet.sessions import scan
from fleet.store import database as store
from fleet.store import intents
from fleet.system import errors, locks
from fleet.system.errors import FleetError
from fleet.terminals.attached import AttachedPane
from fleet.terminals.base import Pane, Unreachable


class Outcome(NamedTuple):
    via: str | None
    detail: str
    hint: str | None = None
    then: Callable[[], None] | None = None  # runs after the lock is free


class NoSuchSession(FleetError):
    """Neither Claude Code nor fleet knows the id."""


@dataclass
class Act:
    settings: Json
    session: Json
    actor: str = "human"
    dry_run: bool = False
    piped: Json | None = None  # the record that the choice was based on
    seen: scan.Sighting = field(init=False, repr=False)

    @property
    def id(self) -> str:
        return str(self.session["id"])

    def command(self, verb: str, *flags: str) -> str:
        return shlex.join([f"fleet-{verb}", self.id[:8], *flags])

    def look(self) -> Json:
        """Read the session again. One that ends before its first prompt leaves no file at all."""
        if seen := scan.sighting(self.settings, self.id):
            self.seen = seen
        elif not hasattr(self, "seen"):
            raise NoSuchSession("no session has this id", "fleet --all")
        found = seen.record if seen else self.session | {"process": None, "gate": None}
        self.session = state.add(found, self.settings, time.time())
        return self.session

    def process(self) -> Json | None:
        """The process as it is this instant, without a look at the transcript."""
        holder = registry.live(self.session["account"])[0].get(self.id)
        return holder and holder["process"] | {"changed": holder["changed"]}

    def status(self) -> str | None:
        return (self.process() or {}).get("status")

    def intend(self, kind: str, text: str = "") -> int:
        return intents.commit(self.id, self.actor, kind, text)

    def claude(self, *arguments: str) -> launch.Command:
        """A `claude` subcommand, on the session's account."""
        env = launch.account_env(self.session["account"])
        path = (store.get(self.id, "launch") or {}).get("path")
        return launch.Command(["claude", *arguments], "/", env | ({"PATH": path} if path else {}))

    def known_process(self) -> Json:
        process: Json | None = self.session["process"]
        if not process:
            raise FleetError("it has no process", self.command("attach"))
        if process["status"] == "unknown":
            raise FleetError(f"it may be live, but {process['why']}", process.get("hint"))
        return process

    def unreachable(self) -> Unreachable | None:
        """Why fleet cannot type into a live session, if so."""
        try:
            with self.pane():
                return None
        except Unreachable as error:
            return error

    @contextmanager
    def pane(self, to_type: bool = True) -> Iterator[Pane]:
        """The pane that is confirmed to hold the session's one process."""
        process = self.known_process()
        if process.get("others"):
            pids = ", ".join(map(str, [process["pid"], *process["others"]]))
            raise FleetError(f"several processes hold it ({pids}); end all but one")
        if process["kind"] == "bg":
            attach = self.claude("attach", self.id[:8])
            found: Pane = AttachedPane(attach.argv, attach.environment())
        elif process["entrypoint"] in ("cli", None):
            found = terminals.find(process["pid"], self.seen.notes.get("launch", {}).get("terminal", {}))
        else:
            raise Unreachable(f"it runs (pid {process['pid']}) under {process['entrypoint']}, which has no terminal")
        if to_type and not found.types:
            raise Unreachable(f"it runs in {found.terminal}, where fleet cannot check what it types")
        try:
            yield found
        finally:
            found.close()


def result(session: str | None, action: str, outcome: Outcome | FleetError) -> Json:
    if isinstance(outcome, FleetError):
        return {"id": session, "action": action, "ok": False, "via": None, "detail": str(outcome), "hint": outcome.hint}
    return {
        "id": session,
        "action": action,
        "ok": True,
        "via": outcome.via,
        "detail": outcome.detail,
        "hint": outcome.hint,
    }


def report(session: str | None, action: str, outcome: Outcome | FleetError, actor: str, dry_run: bool) -> Json:
    """The result record, which is also logged. A store that fails now does not undo what was done."""
    record = result(session, action, outcome)
    if dry_run:
        return record | {"dry_run": True}
    try:
        # Every sweep may meet the same refusal, which is one event.
        last = store.run(
            "SELECT detail FROM events WHERE id = ? AND action = ? ORDER BY n DESC LIMIT 1", session, action
        )
        if record["ok"] or actor == "human" or [record["detail"]] != [row[0] for row in last]:
            store.log(session, actor, action, record["detail"], record["ok"])
    except store.StoreError as error:
        if not isinstance(outcome, store.StoreError):
            errors.complain(f"not logged: {error}")
    return record


def perform(
    act: Act, action: Callable[[Act], Outcome], exists: bool = True, patience: float = 90
) -> Outcome | FleetError:
    """Check again, then act, under the session's lock."""
    try:
        with locks.held(act.id, patience):
            store.get(act.id, "launch")  # a store that cannot be used stops the action before it begins
            if exists:
                act.look()
            return action(act)
    except Unreachable as error:
        return Unreachable(str(error), error.hint or f"{act.command('kill')} && {act.command('attach')}")
    except FleetError as error:
        return error
    except OSError as error:
        return FleetError(str(error))
