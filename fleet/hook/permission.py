"""A permission request: wait for fleet's answer, while the dialog stays usable."""

import signal
import sys
import time
from contextlib import suppress
from typing import TypedDict

from fleet.actions import notify
from fleet.agents.claude import dialogs, releases, tools
from fleet.agents.claude.dialogs import NO_DIALOG, UNANSWERABLE, Dialog, Sightings
from fleet.agents.claude.hooks import Hook
from fleet.hook.nap import Waiting
from fleet.model.gate import Answer
from fleet.model.rules.news import GATE_PATIENCE
from fleet.model.rules.presence import key_sign
from fleet.model.run import Run
from fleet.night import presence
from fleet.sessions import scan
from fleet.setup import config
from fleet.store import database, events, intents, notes, requests, runs
from fleet.system import processes
from fleet.system.errors import FleetError
from fleet.system.process_id import ProcessId
from fleet.system.secrets import excerpt

DENIAL: Answer = {
    "allow": False,
    "message": "Nobody is here to answer, so this was denied. Do not try to get around that. "
    'Go on with what is allowed, and list this under "## Blocked".',
    "choices": [],
}
TELL_AFTER = GATE_PATIENCE + 2  # seconds
MOST_DENIED = 200


class Memory(TypedDict):
    """What a request's hook keeps through its sleeps. Times are by the monotonic clock."""

    owner: ProcessId
    dialog: Sightings
    request: int  # its number
    tell_at: float | None  # None once the person has been told
    deny_at: float | None  # None if it waits for as long as the person takes


class Asking:
    """One request, for as long as its hook runs."""

    def __init__(self, hook: Hook, owner: ProcessId, seen: Sightings) -> None:
        self.hook, self.call = hook, hook.call(time.time())
        self.about = f"{self.call['tool']}: {excerpt(tools.summary(self.call['tool'], self.call['input']))}"
        self.owner, self.dialog = owner, Dialog(hook, seen)

    def goes_on(self, grace: float = NO_DIALOG) -> bool:
        """A subagent's dialog is not shown while its hook waits, so that goes on only until the person is back."""
        asked = runs.unattended(self.hook.session) is not None if self.hook.subagent else self.dialog.is_open(grace)
        return asked and processes.lives(self.owner)

    def is_unattended(self) -> Run | None:
        """After a look for the person, who may have answered the request before, or be writing a draft."""
        if runs.unattended(self.hook.session):
            from fleet.actions.act import Act  # noqa: PLC0415 - 35 ms
            from fleet.night import attendance  # noqa: PLC0415

            with suppress(FleetError):
                attendance.catch_up(Act(config.for_hook(), self.hook.session, "auto"))
        return runs.unattended(self.hook.session)

    def has_seen_dialog(self) -> bool:
        """As it is before any key, so that a later look can tell of one. It may be drawn seconds after the request."""
        glance = notes.glance(self.hook.session) if self.dialog.seen["opened"] and self.is_unattended() else None
        return bool(glance and glance["choice"])

    def deny(self) -> None:
        def with_denial(run: Run) -> Run:
            return {**run, "impatient": True, "denied": [*run["denied"], self.about][-MOST_DENIED:]}

        with database.Transaction():
            if not self.goes_on(UNANSWERABLE):  # the person has answered while the store was locked
                return
            runs.update(self.hook.session, with_denial)
            events.log(self.hook.session, "auto", "deny", events.UNANSWERED + self.about)
        self.hook.answer(DENIAL)

    def warn_of_denial(self, run: Run, number: int) -> float:
        """Returns how long the person has. A fault in the settings must not leave the request open all night."""
        settings, _ = config.read()
        wait = settings["resume.gate_wait"]
        notify.of_denial(settings, self.hook.session, run["name"], number, wait)
        return wait

    def tell_of_wait(self) -> None:
        """Sooner than the next sweep would."""
        settings = config.for_hook()
        if facts := scan.facts_of(settings, self.hook.session):
            notify.about(settings, facts)

    def post(self) -> Memory:
        number = requests.post(self.hook.session, self.call)
        try:
            run = self.is_unattended()
            patience = self.warn_of_denial(run, number) if run else None
        except BaseException:
            requests.withdraw(number)
            raise
        now = time.monotonic()
        return {
            "owner": self.owner,
            "dialog": self.dialog.seen,
            "request": number,
            "tell_at": now + TELL_AFTER,
            "deny_at": None if patience is None else now + patience,
        }

    def wait_for_answer(self, memory: Memory) -> None:
        number, deny_at = memory["request"], memory["deny_at"]
        files = [] if self.hook.subagent else [dialogs.status_file(self.hook), self.hook.transcript]
        waiting = Waiting(self.hook, self.owner, files, number)
        look_until = time.monotonic() + NO_DIALOG if deny_at and not self.hook.memory else 0
        while self.goes_on():
            now = time.monotonic()
            if answer := requests.take(number):
                self.hook.answer(answer)
                return
            if now < look_until and self.has_seen_dialog():
                look_until = 0
            if deny_at and now >= deny_at and self.is_unattended() and requests.answer(number, DENIAL):
                self.deny()
                return
            if memory["tell_at"] and now >= memory["tell_at"]:
                memory["tell_at"] = None
                self.tell_of_wait()
            ahead = [at for at in (memory["tell_at"], deny_at) if at and at > now]
            waiting.pause(memory, until=min(ahead, default=None))
        if deny_at and releases.hides_answers(self.dialog.release) and self.dialog.seen["opened"]:
            self.note_answer_by_hand()

    def note_answer_by_hand(self) -> None:
        """The dialog has closed with no answer of fleet's, unless that was its Esc."""
        sign = key_sign(intents.of(self.hook.session), time.time(), "you answered a request")
        if sign and processes.lives(self.owner):
            presence.note(self.hook.session, "present", sign["what"])


def begin(hook: Hook) -> Memory | None:
    """None for a request that is not waited at."""
    run, asking = runs.unattended(hook.session), Asking(hook, processes.identify(hook.pid), dialogs.no_sightings())
    if hook.scripted or (hook.subagent and not run):
        return None
    if hook.mode:
        notes.put_mode(hook.session, {"mode": hook.mode, "at": time.time()})
    if run and run["impatient"] and asking.is_unattended():
        asking.deny()
        return None
    return asking.post()


def request(hook: Hook) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    memory: Memory | None = hook.memory or begin(hook)
    if not memory:
        return
    try:
        Asking(hook, memory["owner"], memory["dialog"]).wait_for_answer(memory)
    finally:
        requests.withdraw(memory["request"])
