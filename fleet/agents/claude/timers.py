"""A session's own timers, from `/loop` and its cron tools, whose prompts are not the person's."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

from fleet import Json
from fleet.agents.claude import accounts, registry
from fleet.system import times
from fleet.system.errors import MALFORMED

TYPED_WITHIN = 5  # seconds from a prompt's Enter to its hook
FLUSH = 0.5  # seconds for which the transcript may trail the hook
TAIL = 1 << 18
LIFETIME = 7 * times.DAY  # of one that recurs
LATE = 900  # seconds by which one may fire after its time


def has_just_fired(transcript: str) -> bool:
    """Whether the transcript ends with a timer's firing, which no prompt has followed yet."""
    with suppress(OSError, *MALFORMED), open(transcript, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL))
        for line in reversed(file.read().split(b"\n")):
            if b'"subtype":"scheduled_task_fire"' in line:
                return True
            if b'"turnOrigin":' in line:
                break
    return False


def sent_prompt(transcript: str, pid: int, last_known: float) -> bool:
    """For a hook, which gets a timer's prompt like any other. `last_known` is when fleet's own last prompt came."""
    entry = registry.load(f"{accounts.current()}/sessions/{pid}.json") or {}
    typed = registry.seconds(entry.get("promptedAt")) or 0  # which older releases do not have
    if typed > max(last_known, time.time() - TYPED_WITHIN):
        return False
    return times.until(lambda: has_just_fired(transcript), FLUSH)


class Timers:
    """What a transcript says of them: until when each may still fire."""

    def __init__(self) -> None:
        self.until: dict[str, float] = {}
        self.recurring: set[str] = set()

    def take(self, record: Json) -> None:
        made = record.get("toolUseResult") or {}
        if "scheduledFor" in made:  # a loop that paces itself has one at a time
            self.until["wakeup"] = (made["scheduledFor"] or 0) / 1000 + LATE
        elif "humanSchedule" in made:
            self.until[made["id"]] = times.epoch(record["timestamp"]) + LIFETIME
            if made.get("recurring"):
                self.recurring.add(made["id"])
            elif "nextFireAt" in made:
                self.until[made["id"]] = made["nextFireAt"] / 1000 + LATE
        elif record.get("subtype") == "scheduled_task_fire" and record["taskId"] not in self.recurring:
            self.until.pop(record["taskId"], None)
        elif record["type"] == "assistant":
            for block in record["message"]["content"]:
                if block.get("name") == "CronDelete":
                    self.until.pop(block["input"]["id"], None)


def any_pending(transcript: str, now: float) -> bool:
    timers = Timers()
    with suppress(FileNotFoundError), open(transcript, "rb") as file:
        for line in file:
            if any(word in line for word in (b"humanSchedule", b"scheduledFor", b"CronDelete", b"_task_fire")):
                with suppress(*MALFORMED):
                    timers.take(json.loads(line))
    return any(now < end for end in timers.until.values())
