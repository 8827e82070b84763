"""PermissionRequest: wait for fleet's answer, while the dialog stays usable."""

import os
import signal
import sys
import time
from collections.abc import Iterator

from fleet import Json, hook, paths, processes, requests
from fleet.claude import messages, registry, transcript

POLL = 0.1
NO_DIALOG = 3  # seconds after which a request that opened none is left alone


def open_on_disk(payload: Json) -> Iterator[bool]:
    """Each time it is asked: whether the transcript has this call, without a result."""
    tool, path = payload["tool_name"], payload.get("transcript_path") or ""
    wanted, digest, found = messages.summary(tool, payload["tool_input"]), None, False
    while True:
        if os.path.isfile(path) and (not digest or os.path.getsize(path) != digest["size"]):
            digest = transcript.digest(path, payload["session_id"], old=digest)
            calls = digest["facts"]["calls"].values()
            found = any(name == tool and messages.summary(name, given) == wanted for name, given, _ in calls)
        yield found


def while_asked(payload: Json) -> Iterator[None]:
    """Goes on until the person answers by hand, of which Claude Code does not tell a hook."""
    entry_file, owner = f"{paths.account()}/sessions/{hook.claude_pid()}.json", processes.mark(hook.claude_pid())
    deadline, opened, was_open = time.monotonic() + NO_DIALOG, None, False
    for is_open in open_on_disk(payload):
        entry = registry.load(entry_file) or {}
        waits = entry.get("statusUpdatedAt") if entry.get("status") == "waiting" else None
        opened, was_open = opened or waits, was_open or is_open
        over = waits != opened if opened else time.monotonic() > deadline
        if over or was_open > is_open or not processes.lives(owner):
            return
        yield
        time.sleep(POLL)


def request(payload: Json) -> Json | None:
    # While a hook waits, a subagent's dialog is not shown and a script does not go on.
    if hook.scripted() or payload.get("agent_id"):
        return None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    number = requests.post(payload["session_id"], payload["tool_name"], payload["tool_input"], None)
    try:
        for _ in while_asked(payload):
            if decision := requests.take(number):
                return hook.output(payload, decision=decision)
    finally:
        requests.withdraw(number)
    return None
