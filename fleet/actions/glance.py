"""Read off a session's screen what its files do not show: its mode, and whether someone is writing in it."""

import time

from fleet.actions.act import Act
from fleet.actions.keyboard import Sight
from fleet.agents.claude import messages, screen
from fleet.store import notes
from fleet.system import inspection
from fleet.system.errors import FleetError


def note(act: Act, sight: Sight, at: float) -> bool:
    """Tells whether there is a draft, or a choice at a dialog, that was not there at the last glance."""
    before, pid = notes.glance(act.id), act.known_process()["pid"]
    old = before["draft"] if before else ""
    draft = messages.checksum(sight.draft) if sight.draft else ""
    if screen.box(sight.screen) is None:
        draft = old
    question, choice = (part and messages.checksum(part) for part in screen.question_and_choice(sight.screen))
    tty = inspection.terminal(pid) if pid else None
    notes.put_glance(act.id, {"at": at, "pid": pid, "tty": tty, "draft": draft, "question": question, "choice": choice})
    if mode := screen.mode(sight.screen):
        notes.put_mode(act.id, {"mode": mode, "at": at})
    answering = before is not None and before["question"] == question and before["choice"] != choice
    return answering or draft not in ("", old)


def take(act: Act) -> bool:
    """As `note`. Nothing is typed, so this needs no lock."""
    at = time.time()
    try:
        with act.pane(to_type=False) as pane:
            sight = Sight.of(pane)
            at_dialog = bool(screen.dialog(sight.screen)) and pane.in_use()
    except FleetError:
        sight, at_dialog = Sight("", ""), False
    return note(act, sight, at) or at_dialog
