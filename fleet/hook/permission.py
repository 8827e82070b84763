"""A permission request: wait for fleet's answer, while the dialog stays usable."""

import signal
import sys
import time
from contextlib import suppress

from fleet.actions import notify
from fleet.agents.claude import releases, tools
from fleet.agents.claude.dialogs import NO_DIALOG, UNANSWERABLE, Dialog
from fleet.agents.claude.hooks import Hook
from fleet.model.event import News
from fleet.model.gate import Answer
from fleet.model.rules.news import GATE_PATIENCE
from fleet.model.rules.presence import key_sign
from fleet.model.run import Run
from fleet.night import presence
from fleet.sessions import scan
from fleet.setup import config
from fleet.store import database, events, intents, notes, requests, runs
from fleet.system import processes, times
from fleet.system.errors import FleetError
from fleet.system.secrets import excerpt

DENIAL: Answer = {
    "allow": False,
    "message": "Nobody is here to answer, so this was denied. Do not try to get around that. "
    'Go on with what is allowed, and list this under "## Blocked".',
    "choices": [],
}
POLL = 0.1
MOST_DENIED = 200


class Asking:
    """One request, for as long as its hook runs."""

    def __init__(self, hook: Hook) -> None:
        self.hook, self.call = hook, hook.call(time.time())
        self.about = f"{self.call['tool']}: {excerpt(tools.summary(self.call['tool'], self.call['input']))}"
        self.owner, self.dialog = processes.identify(hook.pid), Dialog(hook)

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
        glance = notes.glance(self.hook.session) if self.dialog.opened and self.is_unattended() else None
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
        session, wait = self.hook.session, settings["resume.gate_wait"]
        said = f"It asks for {self.about}, which is denied unless you answer within {times.span(wait)}."
        news: News = {"kind": "gate", "key": str(number), "detail": said}
        notify.once(settings, session, run["name"], news, f"fleet-show {session[:8]}")
        return wait

    def tell_of_wait(self) -> None:
        """Sooner than the next sweep would."""
        settings = config.for_hook()
        if facts := scan.facts_of(settings, self.hook.session):
            notify.about(settings, facts)

    def wait_for_answer(self, number: int, patience: float | None) -> None:
        """With no `patience`, for as long as the person takes."""
        began, told, seen = time.monotonic(), False, False
        while self.goes_on():
            waited = time.monotonic() - began
            if answer := requests.take(number):
                self.hook.answer(answer)
                return
            if patience is not None and not seen and waited < NO_DIALOG:
                seen = self.has_seen_dialog()
            overdue = patience is not None and waited > patience and self.is_unattended()
            if overdue and requests.answer(number, DENIAL):
                self.deny()
                return
            if waited > GATE_PATIENCE + 2 and not told:
                told = True
                self.tell_of_wait()
            time.sleep(POLL)
        if patience is not None and releases.hides_answers(self.dialog.release) and self.dialog.opened:
            self.note_answer_by_hand()

    def note_answer_by_hand(self) -> None:
        """The dialog has closed with no answer of fleet's, unless that was its Esc."""
        sign = key_sign(intents.of(self.hook.session), time.time(), "you answered a request")
        if sign and processes.lives(self.owner):
            presence.note(self.hook.session, "present", sign["what"])


def request(hook: Hook) -> None:
    run, asking = runs.unattended(hook.session), Asking(hook)
    if hook.scripted or (hook.subagent and not run):
        return
    if hook.mode:
        notes.put_mode(hook.session, {"mode": hook.mode, "at": time.time()})
    if run and run["impatient"] and (run := asking.is_unattended()):
        asking.deny()
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    number = requests.post(hook.session, asking.call)
    try:
        run = asking.is_unattended()
        asking.wait_for_answer(number, asking.warn_of_denial(run, number) if run else None)
    finally:
        requests.withdraw(number)
