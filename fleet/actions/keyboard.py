"""Typing into a live session, in any terminal, without touching a draft or a dialog."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from fleet.actions.act import Act
from fleet.agents.claude import prompts, screen
from fleet.agents.claude.messages import squeeze
from fleet.model.rules import busy
from fleet.system import times
from fleet.system.errors import FleetError
from fleet.terminals.base import Pane

PATIENCE = 10  # seconds for the screen to show a key's effect
BATCH = 20  # pastes between two checks that the session still listens
PROBE = "¦"


class Keyboard:
    def __init__(self, act: Act, pane: Pane) -> None:
        self.act, self.pane = act, pane
        self.pid = act.known_process()["pid"]

    def sees(self, test: Callable[[str], object], seconds: float = PATIENCE) -> bool:
        return bool(times.until(lambda: test(self.pane.read()), seconds, every=0.01))

    def refuse(self, why: str) -> FleetError:
        return FleetError(why, self.act.command("attach"))

    def check(self, dialog_allowed: bool = False) -> None:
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

    def press(self, key: str) -> None:
        self.check(dialog_allowed=True)
        self.act.intend("key")
        self.pane.key(key)

    def paste(self, pieces: list[str]) -> None:
        self.pane.type("".join(f"\x1b[200~{piece}\x1b[201~" if self.pane.brackets else piece for piece in pieces))

    def add(self, pieces: list[str], so_far: str) -> None:
        """Add pieces to the box, and see it hold all that was typed so far."""
        self.paste(pieces)
        if so_far.strip() and not self.sees(lambda now: screen.holds(now, so_far)):
            raise self.refuse(
                "the text did not show in its prompt box as typed, so it was not submitted; some may be left there"
            )

    def break_line(self, so_far: str) -> None:
        """Without a paste, a line break is a backslash and Enter."""
        self.add(["\\"], so_far + "\\")
        self.check()
        self.pane.key(screen.ENTER)
        self.sees(lambda now: not screen.holds(now, so_far + "\\"))

    def has_draft(self) -> bool:
        """A hint in the empty box looks like a draft, but gives way to a typed character."""
        if not (before := screen.box(self.pane.read())):
            return False
        self.paste([PROBE])
        probed = before.count(PROBE) + 1
        if not self.sees(lambda now: (screen.box(now) or "").count(PROBE) == probed):
            raise self.refuse("its prompt box does not take text")
        draft = screen.box(self.pane.read()) != PROBE
        for key in screen.BACKSPACE, screen.UNDO:  # in vim's normal mode, Backspace only moves
            self.pane.key(key)
            if self.sees(lambda now: (screen.box(now) or "").count(PROBE) < probed, 3):
                return draft
        raise self.refuse(f"its prompt box took a {PROBE} and does not give it back")

    @contextmanager
    def draft_aside(self) -> Iterator[bool]:
        """Stash a half-typed draft for a while."""
        if not self.has_draft():
            yield False
            return
        before = self.pane.read()
        if screen.stashed(before):
            raise self.refuse("it has a draft and a stashed one, and stashing again would lose that")
        self.pane.key(screen.STASH)
        if not self.sees(lambda now: screen.box(now) != screen.box(before)):
            raise self.refuse("it has a draft that Ctrl-S does not stash")
        try:
            yield True
        finally:
            with suppress(FleetError):
                self.bring_back(screen.box(before))

    def bring_back(self, draft: str | None) -> None:
        """After most prompts, a stashed draft comes back by itself."""
        if self.sees(lambda now: screen.box(now) == draft, 0.7):
            return
        if self.sees(lambda now: screen.box(now) is not None and screen.stashed(now), 2):
            self.check()
            if not self.has_draft():
                self.pane.key(screen.STASH)
                self.sees(lambda now: screen.box(now) == draft, 2)

    def erase(self, text: str) -> None:
        """Take our own text out of the box, if nothing else is in it."""

        def is_erased(now: str) -> bool:
            shown = screen.box(now)
            return not shown or shown not in squeeze(text)

        if screen.holds(self.pane.read(), text):
            self.pane.type(screen.BACKSPACE * len("".join(prompts.pieces(text + " "))))
            self.sees(is_erased)

    def take_back(self, prompt: str) -> None:
        """Erase a prompt that the agent returns to the box, as it does with one that was stopped or blocked."""
        self.sees(lambda now: screen.holds(now, prompt), 1)
        self.erase(prompt)

    def fill(self, text: str) -> None:
        """Paste a text into the empty box, and see it there. On a refusal, what was typed is taken out again."""
        # The space keeps Enter from taking a completion, and a final backslash from escaping it.
        pieces, typed = prompts.pieces(text + " "), ""
        size = BATCH if self.pane.brackets and not screen.low(self.pane.read()) else 1
        try:
            for start in range(0, len(pieces), size):
                self.check()
                batch, before = pieces[start : start + size], typed
                typed += "".join(batch)
                if size == 1 and batch[0].startswith("\n"):
                    self.break_line(before)
                    batch = [batch[0].removeprefix("\n")]
                if any(batch):
                    self.add(batch, typed)
            self.check()
        except FleetError:
            with suppress(FleetError):
                self.check(dialog_allowed=True)
                self.erase(typed)
            raise

    def enter(self, text: str) -> None:
        """Only right after the box was seen to hold the text: a dialog that opens then is still deaf."""
        self.pane.key(screen.ENTER)
        self.sees(lambda now: not screen.holds(now, text) or screen.held_back(now))
        now = self.pane.read()
        if screen.holds(now, text) and screen.held_back(now):
            self.pane.key(screen.ENTER)

    def check_box(self, text: str) -> None:
        """Refuse unless the screen shows the session's own prompt box, with room for the text."""
        self.check()
        if not self.sees(lambda now: screen.box(now) is not None, 5):
            raise self.refuse("its screen shows no prompt box")
        if screen.on_subagent(self.pane.read()):
            raise self.refuse("its screen is on a subagent, which would get the text")
        if not screen.fits(self.pane.read(), text):
            raise self.refuse("its pane is too low for fleet to check this text; give it 12 rows")

    def outwait_deafness(self) -> None:
        if holder := self.act.holder():
            left = holder["changed"] + screen.DEAF - time.time()
            time.sleep(min(screen.DEAF, max(0, left)))

    def close_dialog(self) -> None:
        """With Esc, which chooses nothing."""
        self.outwait_deafness()
        if busy.status_of(self.act.process()) == "waiting":
            self.press(screen.ESCAPE)
        if not times.until(lambda: busy.status_of(self.act.process()) != "waiting", PATIENCE):
            raise self.refuse("its dialog does not close")
