"""A permission request: wait for fleet's answer, while the dialog stays usable."""

import signal
import sys
import time

from fleet.actions import notify
from fleet.agents.claude import accounts, tools
from fleet.agents.claude.dialogs import Dialog
from fleet.agents.claude.hooks import Hook
from fleet.model.event import News
from fleet.model.gate import Answer
from fleet.model.rules.news import GATE_PATIENCE
from fleet.sessions import scan
from fleet.setup import config
from fleet.store import database, events, requests, runs
from fleet.system import processes, times
from fleet.system.text import brief

DENIAL: Answer = {
    "allow": False,
    "message": "Nobody is here to answer, so this was denied. Do not try to get around that. "
    'Go on with what is allowed, and list this under "## Blocked".',
    "choices": [],
}
POLL = 0.1
MOST_DENIED = 200


def deny(hook: Hook, about: str) -> None:
    with database.Transaction():
        runs.update(
            hook.session, lambda run: {**run, "impatient": True, "denied": [*run["denied"], about][-MOST_DENIED:]}
        )
        events.log(hook.session, "auto", "deny", events.UNANSWERED + about)
    hook.answer(DENIAL)


def warn_of_denial(hook: Hook, name: str | None, number: int, about: str) -> float:
    """Returns how long the person has. A fault in the settings must not leave the request open all night."""
    settings, _ = config.read()
    wait = settings["resume.gate_wait"]
    said = f"It asks for {about}, which is denied unless you answer within {times.span(wait)}."
    news: News = {"kind": "gate", "key": str(number), "detail": said}
    notify.once(settings, hook.session, name, news, f"fleet-show {hook.session[:8]}")
    return wait


def tell_of_wait(hook: Hook) -> None:
    """Sooner than the next sweep would."""
    settings, _ = config.read()
    if facts := scan.facts_of({**settings, "scan.config_dirs": [accounts.current()]}, hook.session):
        notify.about(settings, facts)


def wait_for_answer(hook: Hook, number: int, about: str, patience: float | None) -> None:
    """With no `patience`, for as long as the person takes."""
    owner, dialog, began, told = processes.identify(hook.pid), Dialog(hook), time.monotonic(), False

    def is_asked() -> bool:
        """A subagent's dialog is not shown while its hook waits, so that goes on only until the person is back."""
        return runs.unattended(hook.session) is not None if hook.subagent else dialog.is_open()

    while is_asked() and processes.lives(owner):
        waited = time.monotonic() - began
        if answer := requests.take(number):
            hook.answer(answer)
            return
        if patience is not None and waited > patience and runs.unattended(hook.session):
            if requests.answer(number, DENIAL):
                deny(hook, about)
                return
        elif waited > GATE_PATIENCE + 2 and not told:
            told = True
            tell_of_wait(hook)
        time.sleep(POLL)


def request(hook: Hook) -> None:
    run, call = runs.unattended(hook.session), hook.call(time.time())
    if hook.scripted or (hook.subagent and not run):
        return
    about = f"{call['tool']}: {brief(tools.summary(call['tool'], call['input']))}"
    if run and run["impatient"]:
        deny(hook, about)
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    number = requests.post(hook.session, call)
    try:
        wait_for_answer(hook, number, about, warn_of_denial(hook, run["name"], number, about) if run else None)
    finally:
        requests.withdraw(number)
