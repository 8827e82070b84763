"""Read a long stretch of a transcript at speed: the loop that a first scan spends its time in.

Replies and tool results are most of a file, and the next reply that says something makes them irrelevant but
for their tokens. So only a few fields of each line are decoded, and the line waits to see whether it matters.
The outcome is that of giving `Fold` every record.
"""

from __future__ import annotations

from collections.abc import Iterable

import msgspec
from stringzilla import Str  # type: ignore[import-not-found]

from fleet import Json
from fleet.agents.claude import lines, messages
from fleet.agents.claude.fold import BOOKKEEPING, Fold
from fleet.system.errors import MALFORMED

MOST_WAITING = 2 << 20  # bytes
LONG = 1500  # bytes, from which a search is quicker than decoding


class Typed(msgspec.Struct, gc=False):
    """A block of a message, or an attachment."""

    type: str


class Usage(msgspec.Struct, gc=False):
    output_tokens: int = 0


class Message(msgspec.Struct, gc=False):
    content: msgspec.Raw
    id: str = ""
    usage: Usage | None = None


class Decision(msgspec.Struct, gc=False):
    source: str = ""


class Outline(msgspec.Struct, gc=False, rename="camel"):
    """As much of a record as tells whether it matters."""

    type: str
    session_id: str = ""
    is_sidechain: bool = False
    message: Message | None = None
    effort: str | None = None
    attachment: Typed | None = None
    permission_decision: Decision | None = None
    request_session_id: str | None = None
    forked_from: dict[str, object] | None = None


decode = msgspec.json.Decoder(Outline).decode
decode_blocks = msgspec.json.Decoder(list[Typed]).decode


def parse(line: Str) -> list[Json]:
    return lines.parse(bytes(line), msgspec.json.decode)


def outlines_plain_result(record: Outline) -> bool:
    """That of a call which nobody answered at its dialog."""
    if not record.message or (record.permission_decision and record.permission_decision.source.startswith("user_")):
        return False
    try:
        return decode_blocks(record.message.content)[0].type == "tool_result"
    except MALFORMED:
        return False


def says_something(line: Str) -> bool:
    try:
        replies = (record for record in parse(line) if record["type"] == "assistant")
        return b'"text"' in line and any(messages.text_of(one["message"]["content"]).strip() for one in replies)
    except MALFORMED:
        return False


def matters(record: Outline) -> bool:
    if record.attachment:
        return record.attachment.type == "queued_command"
    return record.type in ("user", "system") or record.type in BOOKKEEPING


class Skim:
    def __init__(self, fold: Fold) -> None:
        self.fold = fold
        self.waiting: list[Str] = []  # the lines that the fold has not had yet
        self.lasting: list[int] = []  # the places there of those that no later reply makes irrelevant
        self.starts: list[int] = []  # and those where a reply starts
        self.reply: str | None = None  # the id of the one that is being read
        self.effort: str | None = None  # of the last one

    def last_words(self) -> int:
        """The place where the last reply that says something starts."""
        end = len(self.waiting)
        for start in reversed(self.starts):
            if any(map(says_something, self.waiting[start:end])):
                return start
            end = start
        return 0

    def apply(self, place: int) -> None:
        for record in parse(self.waiting[place]):
            self.fold.apply(record)

    def flush(self) -> None:
        start, unread = self.last_words(), 0
        for place in [*(place for place in self.lasting if place < start), *range(start, len(self.waiting))]:
            while unread < place and self.fold.needs_any_record():
                self.apply(unread)
                unread += 1
            self.apply(place)
            unread = place + 1
        for emptied in self.waiting, self.lasting, self.starts:
            emptied.clear()

    def add(self, line: Str) -> None:
        """A line that is not plain: a damaged one, an error, or a reply that may be a copy."""
        self.flush()
        for record in parse(line):
            self.fold.add(record)

    def read(self, blocks: Iterable[memoryview]) -> None:
        unflushed = 0
        for block in blocks:
            self.read_block(block)
            unflushed += len(block)
            if unflushed > MOST_WAITING:
                self.flush()
                unflushed = 0
        self.flush()

    def read_block(self, block: memoryview) -> None:
        fold, waiting, starts, tokens = self.fold, self.waiting, self.starts, self.fold.tokens
        owner, subagent = fold.facts.get("owner"), fold.subagent
        reply, effort = self.reply, self.effort
        for line in Str(block).split_iter(b"\n", skip_empty=True):
            if len(line) > LONG and lines.is_plain_result(line):
                waiting.append(line)
                continue
            try:
                record = decode(line)
            except (ValueError, RecursionError):
                self.add(line)
                reply, owner = None, fold.facts.get("owner")
                continue
            if record.type != "assistant":
                if record.type == "user" and outlines_plain_result(record):
                    waiting.append(line)
                elif matters(record):
                    self.lasting.append(len(waiting))
                    waiting.append(line)
                    reply = None
                continue
            if not (
                (message := record.message)
                and (usage := message.usage)
                and (used := usage.output_tokens) > 0  # which an error or a filler never has
                and (key := message.id)
                and (key == reply or key not in tokens)
                and record.session_id == owner
                and record.is_sidechain == subagent
                and record.forked_from is None
                and (record.request_session_id is None or record.request_session_id == fold.session)
                and record.effort == effort
            ):
                self.add(line)
                reply, owner, effort = None, fold.facts.get("owner"), record.effort
                continue
            if key != reply:
                reply, tokens[key] = key, used
                starts.append(len(waiting))
            elif used > tokens[key]:
                tokens[key] = used
            waiting.append(line)
        self.reply, self.effort = reply, effort
