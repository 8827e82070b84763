"""The lookout watches for all sleeping hooks, and ends with the last of them.

Each hook holds a connection to it, and wakes when that closes. So the lookout's own death wakes them all, and
one of them starts another.
"""

import json
import selectors
import socket
import time

from fleet.model.nap import Nap
from fleet.night import naps
from fleet.store import requests
from fleet.system import paths
from fleet.system.changes import Changes

NET = 3  # seconds between looks that no change has called for. No file tells that a session was killed


class Lookout:
    def __init__(self, door: socket.socket) -> None:
        self.door, self.changes = door, Changes()
        self.sleeping: dict[socket.socket, Nap] = {}
        self.selector = selectors.DefaultSelector()
        self.selector.register(door, selectors.EVENT_READ)
        self.next_look = 0.0

    def admit(self) -> None:
        line = self.door.accept()[0]
        line.settimeout(NET)
        try:
            with line.makefile("rb") as heard:
                self.sleeping[line] = json.loads(heard.readline())
        except (OSError, ValueError):  # it was ended before it could say
            line.close()
        else:
            self.selector.register(line, selectors.EVENT_READ, line)

    def wake(self, line: socket.socket) -> None:
        del self.sleeping[line]
        self.selector.unregister(line)
        line.close()

    def bury(self, line: socket.socket) -> None:
        """A hook that was ended in its sleep could not withdraw its request."""
        if request := self.sleeping[line]["request"]:
            requests.withdraw(request)
        self.wake(line)

    def hear_hooks(self) -> bool:
        """Whether any has come or gone."""
        heard = False
        while ready := self.selector.select(0):
            heard = True
            for key, _ in ready:
                if key.data:
                    self.bury(key.data)
                else:
                    self.admit()
        return heard

    def look(self) -> None:
        self.changes.watch([paths.store_file(), *(path for nap in self.sleeping.values() for path in nap["files"])])
        now = time.monotonic()
        for line, nap in list(self.sleeping.items()):
            if (nap["until"] and nap["until"] <= now) or naps.signs(nap) != nap["signs"]:
                self.wake(line)
        self.next_look = min([now + NET, *(nap["until"] for nap in self.sleeping.values() if nap["until"])])

    def run(self) -> None:
        self.hear_hooks()
        self.look()
        while self.sleeping:
            changed, heard = self.changes.tick(), self.hear_hooks()
            if changed or heard or time.monotonic() >= self.next_look:
                self.look()


def run(door: int) -> None:
    """`door` is a descriptor that listens, at which the first hook waits already."""
    Lookout(socket.socket(fileno=door)).run()
