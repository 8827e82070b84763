"""What every action shares: the session's lock, a fresh look, and the way to its pane."""

import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from fleet import terminals
from fleet.actions import launches
from fleet.agents.claude import background, messages, registry, releases
from fleet.model.event import Actor
from fleet.model.facts import Facts, Holder
from fleet.model.presence import InputKind
from fleet.model.rules import state
from fleet.model.session import Process, Session
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.sessions.choose import Piped
from fleet.store import database, intents
from fleet.system import locks
from fleet.system.errors import FleetError
from fleet.terminals.attached import AttachedPane
from fleet.terminals.base import Pane, Unreachable

T = TypeVar("T")


class NoSuchSession(FleetError):
    """Neither the agent nor fleet knows the id."""


class Moved(FleetError):
    """The conversation has a new id, which the act now has too."""


class Act:
    """One actor's dealings with one session."""

    def __init__(
        self,
        settings: Settings,
        session: str,
        actor: Actor = "human",
        dry_run: bool = False,
        piped: Piped | None = None,
    ) -> None:
        self.settings, self.id, self.dry_run, self.piped = settings, session, dry_run, piped
        self.actor: Actor = actor
        self.known: Facts | None = None

    @property
    def facts(self) -> Facts:
        """As of the last look."""
        if self.known is None:
            raise NoSuchSession("no session has this id", "fleet --all")
        return self.known

    @property
    def session(self) -> Session:
        return self.facts["session"]

    def command(self, verb: str, *flags: str) -> str:
        return shlex.join([f"fleet-{verb}", self.id[:8], *flags])

    def look(self) -> Session:
        """Read the session again. One that ends before its first prompt leaves no file at all."""
        facts = scan.facts_of(self.settings, self.id)
        facts = facts or scan.unstarted(self.id, self.session["account"], self.session["cwd"])
        facts = launches.learn(facts, self.settings, keep=not self.dry_run)
        self.known = {**facts, "session": state.add(facts["session"], self.settings, time.time())}
        if self.session["id"] != self.id:
            self.id = self.session["id"]
            raise Moved("its conversation has just moved to a background job", self.command("show"))
        return self.session

    def holder(self) -> Holder | None:
        """As it is this instant, without a look at the transcript."""
        return registry.holder_of(self.session["account"], self.id)

    def process(self) -> Process | None:
        holder = self.holder()
        return holder["process"] if holder else None

    def intend(self, kind: InputKind, text: str = "") -> int:
        return intents.commit(self.id, self.actor, kind, messages.fingerprint(text))

    def known_process(self) -> Process:
        process = self.session["process"]
        if not process:
            raise FleetError("it has no process", self.command("attach"))
        if process["status"] == "unknown":
            raise FleetError(f"it may be live, but {process['why']}", process.get("hint"))
        return process

    def check_release(self) -> None:
        if holder := self.facts["holder"]:
            releases.check(holder["release"])

    def unreachable(self) -> Unreachable | None:
        """Why fleet cannot type into a live session, if so."""
        try:
            with self.pane():
                return None
        except Unreachable as error:
            return error

    def find_pane(self) -> Pane:
        process, launch = self.known_process(), self.facts["notes"]["launch"]
        if process.get("others"):
            pids = ", ".join(map(str, [process["pid"], *process["others"]]))
            raise FleetError(f"several processes hold it ({pids}); end all but one")
        if registry.in_background(process):
            attach = background.attach(self.session, launch)
            return AttachedPane(attach.argv, attach.env)
        program = registry.embedded_in(process)
        if program or not process["pid"]:
            raise Unreachable(f"it runs (pid {process['pid']}) under {program}, which has no terminal")
        return terminals.find(process["pid"], launch["terminal"] if launch else {})

    @contextmanager
    def pane(self, to_type: bool = True) -> Iterator[Pane]:
        """The pane that is confirmed to hold the session's one process."""
        found = self.find_pane()
        if to_type and not found.types:
            raise Unreachable(f"it runs in {found.terminal}, where fleet cannot check what it types")
        try:
            yield found
        finally:
            found.close()


def perform(act: Act, action: Callable[[Act], T], patience: float = 90) -> T | FleetError:
    """Check again, then act, under the session's lock."""
    try:
        with locks.held(act.id, patience, needed=not database.dispensable):
            database.check()  # a store that cannot be used stops the action before it begins
            try:
                act.look()
            except Moved:
                return perform(act, action, patience)
            return action(act)
    except Unreachable as error:
        return Unreachable(str(error), error.hint or f"{act.command('kill')} && {act.command('attach')}")
    except FleetError as error:
        return error
    except OSError as error:
        return FleetError(str(error))
