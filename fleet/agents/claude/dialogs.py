"""Whether a hook's request is still open. Claude Code does not tell a hook that the person has answered by hand."""

import os
import time

from fleet import Json
from fleet.agents.claude import accounts, registry, tools, transcript
from fleet.agents.claude.hooks import Hook

NO_DIALOG = 3  # seconds after which a request that opened none is left alone
UNANSWERABLE = 0.8  # seconds for which a new dialog takes no key


class Dialog:
    def __init__(self, hook: Hook) -> None:
        self.hook, self.began = hook, time.monotonic()
        self.opened: object = None  # the registry's stamp of the wait
        self.release: str | None = None
        self.digest: Json | None = None
        self.was_in_transcript = False

    def in_transcript(self) -> bool:
        """Whether the transcript has this call, without a result."""
        path, call = self.hook.transcript, self.hook.call(0)
        if not os.path.isfile(path):
            return False
        if not self.digest or os.path.getsize(path) != self.digest["size"]:
            self.digest = transcript.digest(path, self.hook.session, old=self.digest)
        wanted = tools.summary(call["tool"], call["input"])
        calls = self.digest["facts"]["calls"].values()
        return any(tool == call["tool"] and tools.summary(tool, given) == wanted for tool, given, _ in calls)

    def is_open(self, grace: float) -> bool:
        """For its first `grace` seconds, one that has not been seen yet counts as open."""
        if self.in_transcript():
            self.was_in_transcript = True
        elif self.was_in_transcript:
            return False
        entry = registry.load(f"{accounts.current()}/sessions/{self.hook.pid}.json") or {}
        stamp = entry.get("statusUpdatedAt") if entry.get("status") == "waiting" else None
        self.opened, self.release = self.opened or stamp, entry.get("version")
        return stamp == self.opened if self.opened else time.monotonic() < self.began + grace
