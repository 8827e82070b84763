"""Sessions on every machine, for a command that looks again and again. A slow host holds up no look at the others."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.sessions import everywhere, scan

T = TypeVar("T")
Sessions = dict[str, Session]
HOST_PACE = 1.0  # seconds between two looks at the hosts, which cannot tell of their changes


class Polled(Generic[T]):
    """What the hosts last answered. The first answer is waited for, and a thread fetches the later ones."""

    def __init__(self, ask: Callable[[T], T], before: T, has_hosts: bool) -> None:
        self.ask = ask
        self.fault: Exception | None = None
        self.answer = self.taken = ask(before) if has_hosts else before
        if has_hosts:
            threading.Thread(target=self.poll, daemon=True).start()

    def poll(self) -> None:
        try:
            while True:
                time.sleep(HOST_PACE)
                if (answer := self.ask(self.answer)) != self.answer:
                    self.answer = answer
        except Exception as fault:
            self.fault = fault

    def has_news(self) -> bool:
        return self.answer is not self.taken or self.fault is not None

    def take(self) -> T:
        if self.fault:
            raise self.fault
        self.taken = self.answer
        return self.taken


class Followed:
    """The named sessions or, with None, the fleet. One that was live at a look is there at the next."""

    def __init__(self, settings: Settings, named: Sessions | None = None, keeps_the_dead: bool = False) -> None:
        self.settings, self.is_fleet = settings, named is None
        self.keeps_the_dead = keeps_the_dead or not self.is_fleet
        self.dropped: set[str] = set()  # which are there only while a scan lists them
        self.here = {key: one for key, one in (named or {}).items() if not one["host"]}
        there = {key: one for key, one in (named or {}).items() if one["host"]}
        self.there = Polled(self.look_there, there, bool(settings["scan.hosts"] if named is None else there))

    def with_the_rest(self, listed: list[Session], before: Sessions) -> Sessions:
        found = {one["id"]: one for one in listed}
        unlisted = before.keys() - found.keys() - self.dropped
        left = {key: before[key] for key in unlisted if before[key]["process"] or self.keeps_the_dead}
        rest = everywhere.refreshed(self.settings, left) if left else {}
        return found | {key: one for key, one in rest.items() if one["id"] not in found}  # under a new id

    def look_there(self, before: Sessions) -> Sessions:
        return self.with_the_rest(list(everywhere.on_hosts(self.settings, None)) if self.is_fleet else [], before)

    def look(self) -> Sessions:
        self.here = self.with_the_rest(scan.recent(self.settings) if self.is_fleet else [], self.here)
        return self.here | self.there.take()
