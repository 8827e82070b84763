"""Whether a hook's request is still open. Claude Code does not tell a hook that the person has answered by hand."""

import os
import time
from typing import TypedDict

from fleet import Json
from fleet.agents.claude import accounts, registry, tools, transcript
from fleet.agents.claude.hooks import Hook

NO_DIALOG = 3  # seconds after which a request that opened none is left alone
UNANSWERABLE = 0.8  # seconds for which a new dialog takes no key


class Sightings(TypedDict):
    """What has been seen of a request so far."""

    began: float  # by the monotonic clock
    opened: object  # the registry's stamp of the wait
    was_in_transcript: bool


def no_sightings() -> Sightings:
    return {"began": time.monotonic(), "opened": None, "was_in_transcript": False}


def status_file(hook: Hook) -> str:
    return f"{accounts.current()}/sessions/{hook.pid}.json"


class Dialog:
    def __init__(self, hook: Hook, seen: Sightings) -> None:
        self.hook, self.seen = hook, seen
        self.release: str | None = None
        self.digest: Json | None = None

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
        seen = self.seen
        if self.in_transcript():
            seen["was_in_transcript"] = True
        elif seen["was_in_transcript"]:
            return False
        entry = registry.load(status_file(self.hook)) or {}
        stamp = entry.get("statusUpdatedAt") if entry.get("status") == "waiting" else None
        seen["opened"], self.release = seen["opened"] or stamp, entry.get("version")
        return stamp == seen["opened"] if seen["opened"] else time.monotonic() < seen["began"] + grace
