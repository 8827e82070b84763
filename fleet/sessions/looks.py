"""When sessions that are being followed need another look."""

import os
import time
from collections.abc import Callable, Collection

from fleet.agents.claude import folders
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.system import paths
from fleet.system.changes import Changes

# In seconds. The net is for what no file tells, such as a stall. It starts fine after a change, and widens.
FINEST_NET, WIDEST_NET = 1.0, 15.0
TRANSCRIPT_PACE = 0.5  # between two looks for transcripts alone, which a busy fleet writes all the time
PULSE = 0.15  # between two checks that the processes live


def has_died(pid: int) -> bool:
    """At a hundredth of the cost of a probe. The net catches a zombie."""
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def local_pids(sessions: list[Session]) -> list[int]:
    processes = (one["process"] for one in sessions if not one["host"])
    return [process["pid"] for process in processes if process and process["pid"] and process["status"] != "unknown"]


class Looks:
    def __init__(self, settings: Settings | None, widest_net: float = WIDEST_NET, also: Collection[str] = ()) -> None:
        """`also` are further files that count. With no settings, they alone do."""
        self.changes, self.widest_net, self.net = Changes(), widest_net, FINEST_NET
        self.files = [paths.store_file(), *also] if settings else also
        self.accounts = settings["scan.config_dirs"] if settings else []

    def wait(self, sessions: list[Session], has_news: Callable[[], bool]) -> None:
        """From one look, which saw these sessions, until the next is due. `has_news` is asked many times a second."""
        transcripts, pids = folders.of_transcripts(sessions), local_pids(sessions)
        statuses = [folder for account in self.accounts for folder in folders.of_statuses(account)]
        if self.changes.watch(self.files, [*statuses, *transcripts]):
            return
        began = pulse = time.monotonic()
        due = began + min(self.net, self.widest_net)
        self.net = min(2 * self.net, self.widest_net)
        while (now := time.monotonic()) < due and not has_news():
            if now >= pulse:
                pulse = now + PULSE
                if any(map(has_died, pids)):
                    return
            if changed := self.changes.tick():
                self.net = FINEST_NET
                due = min(due, began + TRANSCRIPT_PACE) if changed <= transcripts else now
