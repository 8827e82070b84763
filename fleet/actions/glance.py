"""Read off a session's screen what its files do not show: its mode, and whether someone is writing a draft."""

import time

from fleet.actions.act import Act
from fleet.actions.keyboard import Sight
from fleet.agents.claude import messages, screen
from fleet.store import notes
from fleet.system import inspection
from fleet.system.errors import FleetError


def note(act: Act, sight: Sight, at: float) -> bool:
    """Tells whether there is a draft that was not there at the last glance."""
    before, pid = notes.glance(act.id), act.known_process()["pid"]
    old = before["draft"] if before else ""
    draft = messages.checksum(sight.draft) if sight.draft else ""
    if screen.box(sight.screen) is None:
        draft = old
    notes.put_glance(act.id, {"at": at, "pid": pid, "tty": inspection.terminal(pid) if pid else None, "draft": draft})
    if mode := screen.mode(sight.screen):
        notes.put_mode(act.id, {"mode": mode, "at": at})
    return draft not in ("", old)


def take(act: Act) -> bool:
    """As `note`. Nothing is typed, so this needs no lock."""
    at = time.time()
    try:
        with act.pane(to_type=False) as pane:
            sight = Sight.of(pane)
    except FleetError:
        sight = Sight("", "")
    return note(act, sight, at)
