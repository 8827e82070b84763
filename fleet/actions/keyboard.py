"""Typing into a live session, in any terminal, without touching a draft or a dialog, or meeting a person's keys."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from fleet.actions.act import Act
from fleet.agents.claude import keys, screen
from fleet.agents.claude.keys import Key
from fleet.agents.claude.messages import checksum, squeeze
from fleet.model.rules import busy
from fleet.model.session import Process
from fleet.store import notes
from fleet.system import signals, times
from fleet.system.errors import FleetError
from fleet.terminals.base import QUIET, Pane

PATIENCE = 10  # seconds for the screen to show a key's effect
COURTESY = 5  # seconds for which a person's own command waits for their typing to end
STILL = 1.2  # seconds for which a draft has to stay as it is


def send_later(act: Act) -> str:
    return act.command("schedule", "--at", "now", "-m", "TEXT")


class InUse(FleetError):
    def __init__(self, act: Act) -> None:
        super().__init__("someone is typing in it", send_later(act))


class Sight(NamedTuple):
    screen: str
    draft: str  # squeezed

    @staticmethod
    def of(pane: Pane) -> "Sight":
        now = pane.read()
        return Sight(now, screen.draft(now, pane.faint()) if screen.box(now) else "")


class Keyboard:
    def __init__(self, act: Act, pane: Pane) -> None:
        self.act, self.pane = act, pane
        self.pid = act.known_process()["pid"]
        self.bound = keys.bindings(act.session["account"], act.facts["notes"]["launch"])

    def sees(self, test: Callable[[str], object], seconds: float = PATIENCE) -> bool:
        return bool(times.until(lambda: test(self.pane.read()), seconds, every=0.01))

    def sight(self) -> Sight:
        return Sight.of(self.pane)

    def refuse(self, why: str) -> FleetError:
        return FleetError(why, self.act.command("attach"))

    def check(self, dialog_allowed: bool = False) -> Process:
        """Refuse unless the same process still has the keyboard."""
        process = self.act.process()
        if not process or process["pid"] != self.pid or process["status"] == "unknown":
            raise FleetError("its process changed meanwhile")
        if process["status"] == "suspended":
            raise self.refuse("its process is suspended; run fg in its terminal")
        if process["status"] == "waiting" and not dialog_allowed:
            raise FleetError("a dialog is open, and no text goes to one", self.act.command("show"))
        if process["status"] == "busy" and self.act.actor == "auto" and not dialog_allowed:
            raise FleetError("it has begun a turn meanwhile")
        return process

    def wait_for_quiet(self) -> Sight:
        """Until nobody types. The terminal may know of keys, and a draft or a search shows them by changing."""

        def written(sight: Sight) -> str:
            return squeeze(sight.screen) if screen.way_out_of_view(sight.screen) else sight.draft

        deadline = time.monotonic() + (COURTESY if self.act.actor == "human" else 0)
        sight, since, last = self.sight(), time.monotonic(), notes.glance(self.act.id)
        needed = 0 if sight.draft and last and last["draft"] == checksum(sight.draft) else STILL
        while True:
            before, sight = sight, self.sight()
            if self.pane.in_use() or sight.draft != before.draft:
                if time.monotonic() > deadline:
                    raise InUse(self.act)
                since, needed = time.monotonic(), QUIET
            elif written(sight) != written(before) and time.monotonic() < deadline + PATIENCE:
                since = time.monotonic()  # a view has a clock in it too
            elif not written(sight) or time.monotonic() - since >= needed:
                return sight
            time.sleep(0.05)

    def give(self, *pressed: Key) -> None:
        """Keys that mean something only for the screen as it was last seen, so not after a person's."""
        if not self.pane.escapes:
            for key in pressed:
                self.pane.key(key.plain)
        elif not self.pane.type_alone("".join(key.coded for key in pressed)):
            raise InUse(self.act)

    def press(self, key: Key, beside_person: bool = False) -> None:
        self.check(dialog_allowed=True)
        self.act.intend("key")
        if beside_person:
            self.pane.key(key.coded if self.pane.escapes else key.plain)
        else:
            self.give(key)

    def paste(self, line: str) -> None:
        """Into a dialog, where typed text could choose an entry."""
        for piece in keys.pieces(line):
            self.pane.type(f"\x1b[200~{piece}\x1b[201~" if self.pane.escapes else piece)

    def stash_for(self, sight: Sight) -> Key | None:
        """The key that sets a draft aside. Over a stashed draft it would bring that back, or replace it."""
        if screen.way_out_of_view(sight.screen):
            raise self.refuse("a view is open that could hide a stashed draft")
        if sight.draft == "!":
            raise self.refuse("its prompt box is in shell mode")
        if sight.draft and screen.stashed(sight.screen):
            raise self.refuse("it has a draft and a stashed one, and stashing again would lose that")
        if sight.draft and not self.can_press(self.bound.stash):
            raise self.refuse(f"it has a draft, and its {keys.FILE} leaves no key that stashes one")
        return self.bound.stash if self.can_press(self.bound.stash) and not screen.stashed(sight.screen) else None

    def can_press(self, key: Key | None) -> bool:
        return bool(key and (self.pane.escapes or key.plain))

    @contextmanager
    def draft_aside(self) -> Iterator[None]:
        """For keys to a dialog, which takes none while there is a draft."""
        sight = self.wait_for_quiet()
        sight = self.close_view(sight) if sight.draft else sight
        stash = self.stash_for(sight) if sight.draft else None
        with signals.put_off():
            if stash:
                self.give(stash)
                if not self.sees(lambda now: screen.box(now) != sight.draft):
                    raise self.refuse("it has a draft that Ctrl-S does not stash")
            try:
                yield
            finally:
                self.bring_back(sight)

    def bring_back(self, before: Sight) -> None:
        """See that what fleet has stashed is back: the draft that it saw, or keys that came just before its own."""

        def is_settled(now: str) -> bool:
            return bool(screen.box(now)) or not (before.draft or screen.stashed(now))

        stash = self.bound.stash
        if not stash or screen.stashed(before.screen):
            return
        with suppress(FleetError), signals.put_off():
            self.sees(is_settled, 0.7)
            self.sees(lambda now: screen.box(now) is not None or not before.draft, 2)
            sight = self.sight()
            if not screen.stashed(sight.screen) or screen.box(sight.screen) is None:
                return
            self.check(dialog_allowed=bool(sight.draft))  # which keeps a dialog from taking keys
            if self.pane.escapes and self.bound.edits and len(screen.parts(sight.screen).inside) == 1:
                self.pane.type(keys.stash_before_keys(stash))
            elif not sight.draft:
                self.give(stash)
            self.sees(lambda now: not screen.stashed(now), 2)

    def erase(self, text: str) -> None:
        """Take our own text out of the box, if nothing else is in it."""

        def is_erased(now: str) -> bool:
            shown = screen.box(now)
            return not shown or shown not in squeeze(text)

        # With some to spare, for spaces at its end and a line that Enter began.
        backspaces = keys.BACKSPACE.plain * (len(keys.typed(text)) + keys.BLOCKS)
        if screen.holds(self.pane.read(), text) and self.pane.type_alone(backspaces):
            self.sees(is_erased)

    def erase_below(self, draft: str, text: str) -> None:
        """Take our own text, and its row, from the end of a draft. One Backspace can take several characters."""
        surely = sum(map(str.isascii, re.sub(screen.CHIP, "x", text.strip())))
        for count in [surely, *[1] * (len(text.strip()) - surely)]:
            before = screen.box(self.pane.read())
            if not (before or "")[len(draft) :] or not self.pane.type_alone(keys.BACKSPACE.plain * count):
                break
            self.sees(lambda now: screen.box(now) != before, 1)  # noqa: B023 - it is called at once
        if self.sees(lambda now: screen.box(now) == draft and not screen.parts(now).inside[-1], 1):
            self.pane.type_alone(keys.BACKSPACE.plain * (len(text) - len(text.lstrip()) + 1))

    def take_back(self, prompt: str, draft: str = "") -> None:
        """Erase a prompt that the agent returns to the box, as it does with one that was stopped or blocked."""
        self.sees(lambda now: screen.holds(now, prompt) or screen.holds(now, draft + prompt), 1)
        if draft and screen.box(self.pane.read()) == draft + squeeze(prompt):
            self.erase_below(draft, keys.typed(prompt))
        else:
            self.erase(prompt)

    def close_view(self, sight: Sight) -> Sight:
        way_out = screen.way_out_of_view(sight.screen)
        if not way_out:
            return sight
        if screen.completes(sight.screen) and not busy.at_rest(self.act.process()):
            raise self.refuse("a list of completions is open over its draft, and Esc could stop the turn")
        self.give(way_out)
        self.sees(lambda now: screen.box(now) is not None and not screen.way_out_of_view(now), 5)
        return self.wait_for_quiet()

    def reach_box(self) -> Sight:
        """Refuse unless the screen shows the session's own prompt box, with nobody typing."""
        self.check()
        self.sees(lambda now: screen.box(now) is not None or screen.way_out_of_view(now) or screen.blocker(now))
        sight = self.close_view(self.wait_for_quiet())
        self.check()
        if question := screen.blocker(sight.screen):
            raise self.refuse(f"it is at {question}, which only you can answer")
        if screen.box(sight.screen) is None:
            raise self.refuse(
                "its screen shows no prompt box that fleet knows; a view may be open, or the pane too low"
            )
        if screen.in_agent_view(sight.screen):
            raise self.refuse("its screen is on the agent view, where text would start a new session")
        if screen.on_subagent(sight.screen):
            raise self.refuse("its screen is on a subagent, which would get the text")
        if screen.for_screen_reader(sight.screen) and not busy.at_rest(self.act.process()):
            raise self.refuse("in screen-reader mode, fleet types only between two turns")
        if not self.can_press(self.bound.submit):
            raise self.refuse(f"its {keys.FILE} leaves no key that fleet can submit a prompt with")
        self.stash_for(sight)
        return sight

    def outwait_deafness(self) -> None:
        """Of the dialog that is on the screen now, which may have been drawn well after the wait began."""
        if holder := self.act.holder():
            left = holder["changed"] + screen.PUT_OFF + screen.DEAF - time.time()
            time.sleep(min(screen.DEAF, max(0, left)))

    def close_dialog(self) -> None:
        """With Esc, which chooses nothing."""
        self.outwait_deafness()
        if busy.status_of(self.act.process()) == "waiting":
            self.wait_for_quiet()
            self.press(keys.ESCAPE)
        if not times.until(lambda: busy.status_of(self.act.process()) != "waiting", PATIENCE):
            raise self.refuse("its dialog does not close")
