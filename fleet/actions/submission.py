"""Put a prompt into a session's box and submit it: in one write, and behind a guard during a turn."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from fleet.actions.act import Act
from fleet.actions.keyboard import InUse, Keyboard, Sight, send_later
from fleet.agents.claude import keys, releases, screen
from fleet.model.rules import busy
from fleet.system import signals
from fleet.system.errors import FleetError


def write(keyboard: Keyboard, run: str, seen: str) -> None:
    """Unless a person's key or a dialog has come since the screen was seen."""
    new_rows = [row for row in screen.DIALOG_ROWS if not re.search(row, seen, re.M)]  # text can look like one
    if not keyboard.pane.type_alone(run, unless="|".join(new_rows)):
        keyboard.check()
        raise InUse(keyboard.act)


def take_guard_out(keyboard: Keyboard, seen: str) -> bool:
    """Only where the screen shows it, which can be a dialog's field. A key not drawn yet may have hidden it."""

    def is_out(now: str) -> bool:
        hidden = screen.way_out_of_view(now) or screen.stashed(now) != screen.stashed(seen)
        return not hidden and keys.GUARD not in screen.at_cursor(now)

    with suppress(FleetError):
        if keyboard.sees(lambda now: screen.at_cursor(now).endswith(keys.GUARD), 1):
            keyboard.check(dialog_allowed=True)
            keyboard.pane.type(keys.TAKE_GUARD)
            return keyboard.sees(is_out, 2)
    return False


@contextmanager
def guard_in_box(keyboard: Keyboard, seen: str) -> Iterator[None]:
    """Keep any dialog from taking the keys of the block, which has to begin them with TAKE_GUARD."""
    began = time.monotonic()
    write(keyboard, keys.PUT_GUARD, seen)
    try:
        keyboard.sees(lambda now: screen.box(now) is None or keys.GUARD in screen.at_cursor(now))
        now = keyboard.pane.read()
        keyboard.check()
        if screen.box(now) != keys.GUARD or screen.stashed(now) != screen.stashed(seen):
            raise keyboard.refuse("a key of yours or a dialog came just then, or its prompt box shows no typing")
        if hides_drafts(keyboard.act) and time.monotonic() - began > screen.DEAF:
            raise FleetError("it was too slow to take a prompt safely during a turn; try again")
        yield
    except FleetError as error:
        if take_guard_out(keyboard, seen) or busy.status_of(keyboard.act.process()) == "waiting":
            raise
        raise keyboard.refuse(f"{error}, and a {keys.GUARD} of fleet's may be left in it") from None


def hides_drafts(act: Act) -> bool:
    """Whether text in the box only puts a dialog off, for a moment after the last key."""
    holder = act.facts["holder"]
    return releases.hides_drafts(holder["release"] if holder else None)


def check_guard(keyboard: Keyboard, sight: Sight) -> None:
    """Refuse unless a dialog can be kept from taking keys."""
    later = send_later(keyboard.act)
    if sight.draft and hides_drafts(keyboard.act):
        raise FleetError("it has a draft, which this release lets fleet set aside only between two turns", later)
    if not sight.draft and not keyboard.bound.guards:
        raise FleetError(f"its {keys.FILE} binds Left, End or Backspace, which fleet needs during a turn", later)


def submit(keyboard: Keyboard, text: str, sight: Sight) -> None:
    """In one write, so that a key of the person's comes before all of it or after, and joins their draft."""
    cursor = keyboard.pane.cursor() if sight.draft else None
    now = keyboard.pane.read()
    at_rest = busy.at_rest(keyboard.check())
    if screen.box(now) != screen.box(sight.screen) and keyboard.sight().draft != sight.draft:
        raise InUse(keyboard.act)
    if not at_rest:
        check_guard(keyboard, sight)
    bound = keys.Bindings(keyboard.bound.submit, keyboard.stash_for(Sight(now, sight.draft)), keyboard.bound.edits)
    guarded = not at_rest and not sight.draft  # a draft does the guard's job
    after_cursor = screen.after_cursor(now, *cursor) if cursor and at_rest and bound.edits else 0
    whole, *moves = keys.with_cursor_back(keys.prompt(text, bound, at_rest, guarded), after_cursor)
    with signals.put_off():
        if not keyboard.pane.escapes:
            submit_in_steps(keyboard, text, sight)
            return
        with guard_in_box(keyboard, now) if guarded else nullcontext():
            write(keyboard, whole, now)
        for move in moves:
            keyboard.pane.type_alone(move)


def submit_in_steps(keyboard: Keyboard, text: str, sight: Sight) -> None:
    """Where a key cannot share a write with text. Each step is seen, and a line break is a backslash and Enter."""
    so_far = ""

    def add(piece: str) -> None:
        nonlocal so_far
        keyboard.check()
        keyboard.pane.type(piece)
        so_far += piece
        if so_far.strip() and not keyboard.sees(lambda now: screen.holds(now, so_far)):
            raise keyboard.refuse("the text did not show in its prompt box as typed, so it was not submitted")

    if sight.draft:
        keyboard.give(keys.STASH)
        keyboard.sees(lambda now: screen.box(now) != sight.draft)
    try:
        add("i")
        keyboard.erase("i")
        so_far = ""
        *lines, last = keys.typed(text).split("\n")
        for line in lines:
            for piece in keys.pieces(line + "\\"):
                add(piece)
            keyboard.give(keys.ENTER)
            keyboard.sees(lambda now: not screen.holds(now, so_far))  # noqa: B023 - it is called at once
            so_far = so_far[:-1] + "\n"
        for piece in keys.pieces(last):
            add(piece)
        keyboard.give(keys.ENTER)
    except FleetError:
        keyboard.erase(so_far)
        keyboard.bring_back(sight)
        raise
