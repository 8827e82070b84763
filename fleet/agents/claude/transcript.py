"""Fold one transcript file into a digest, which the next scan continues from."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

import orjson

from fleet import Json
from fleet.agents.claude import choices, lines, messages
from fleet.agents.claude.lines import BLOCK
from fleet.system.errors import MALFORMED
from fleet.system.times import epoch

COPIED = -1  # in place of the token count of a reply that a fork copied
RESULT = b'"type":"tool_result"'
BY_PERSON = b'"source":"user_'  # near the end of the result of a call that was answered at its dialog
IN_ORDER = ("user", "assistant", "system")
TITLES = {"custom-title": "customTitle", "agent-name": "agentName", "ai-title": "aiTitle"}
ABOUT = {"gitBranch": "branch", "version": "version", "entrypoint": "entrypoint", "permissionMode": "mode"}
CONTEXT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
MOST_QUEUED = 50  # prompts whose time in the queue is remembered
NOTICES = {"continue automatically": "armed", "continuing automatically at": "armed"}
NOTICES |= {"Automatic continue cancelled": "cancelled"}


class Fold:
    """`facts` is what the records so far add up to. `tokens` and `seen` recognise replayed ones."""

    def __init__(self, session: str, subagent: bool, digest: Json) -> None:
        self.session, self.subagent = session, subagent
        self.facts: Json = digest.get("facts") or {"turn": None, "active": 0.0, "calls": {}}
        self.tokens: dict[str, int] = digest.get("tokens", {})
        self.seen: set[str] = digest.get("seen", set())
        # Replies and tool results are most of a file, and the next reply that says something makes
        # them irrelevant but for their tokens. So they wait here, the results not even parsed.
        self.waiting: list[Json | bytes] = []

    def read(self, file: BinaryIO) -> None:
        """The loop that a first scan spends its time in. All but the plainest lines go to `parse`."""
        waiting, tokens, loads = self.waiting, self.tokens, orjson.loads
        current, start, owner = None, 0, self.facts.get("owner")
        for line in lines.read(file):
            if line is None:
                self.facts["oversized"] = True
                continue
            if len(waiting) > 100:
                self.flush()
                start = 0
            # Quotes inside strings are escaped. A later "type" may be a whole record that this one ran into.
            plain_result = (at := line.find(RESULT, 0, 600)) > 0 and line.rfind(b'"type"') == at and len(line) < BLOCK
            if plain_result and line.find(BY_PERSON, -800) < 0:
                waiting.append(line)
                continue
            record = None
            try:
                record = loads(line)
                if record["type"] == "assistant" and record["sessionId"] == owner and len(line) < BLOCK:
                    message = record["message"]
                    key, used = message["id"], message["usage"]["output_tokens"]
                    if (
                        (key == current or key not in tokens)
                        and type(used) is int
                        and used > 0  # which an error or a filler never has
                        and record["isSidechain"] == self.subagent
                        and "requestSessionId" not in record
                        and "forkedFrom" not in record
                    ):
                        block = message["content"][0]
                        if key != current:
                            current, start, tokens[key] = key, len(waiting), used
                        elif used > tokens[key]:
                            tokens[key] = used
                        if block["type"] == "text" and block["text"].strip():
                            del waiting[:start]
                            start = 0
                        waiting.append(record)
                        continue
            except MALFORMED:
                pass
            for other in [record] if record else lines.parse(line):
                if self.parse(other):
                    current, owner = None, self.facts.get("owner")
        self.flush()

    def parse(self, record: Json) -> bool:
        """Take a record after all that waits, unless it is mere bookkeeping. Tells which."""
        ordered = False
        try:
            kind = record["type"]
            ordered = kind in IN_ORDER or (kind == "attachment" and "prompt" in record[kind])
            if ordered:
                self.flush()
            if kind in TITLES:
                self.facts[kind] = record[TITLES[kind]].strip()
            elif kind == "permission-mode":
                self.mode(record)
            elif kind == "relocated":
                self.relocated(record["relocatedCwd"].strip())
            elif kind == "continued-in":
                self.facts["continued"] = {
                    "value": record["continuedInSessionId"].strip(),
                    "at": epoch(record["timestamp"]),
                }
            elif kind == "queue-operation" and record["operation"] == "enqueue":
                self.enqueue(record)
            elif ordered and (kind != "assistant" or not self.replayed(record)):
                self.take(record)
        except MALFORMED:
            pass
        return ordered

    def mode(self, record: Json) -> None:
        """This record is written now and then, and does not say since when it holds."""
        self.flush()
        if record["permissionMode"] != self.facts.get("mode"):
            self.facts["mode_at"] = None
        self.about(record)

    def relocated(self, cwd: str) -> None:
        """The record is repeated later, and has no time. The next one that has gives it."""
        if cwd != (self.facts.get("moved_to") or {}).get("value"):
            self.flush()
            self.facts["moved_to"], self.facts["moving"] = {"value": cwd, "at": self.facts["active"]}, True

    def local(self, text: str, at: float) -> None:
        """What a slash command was given, and then what it printed."""
        facts = self.facts
        if text.startswith("<command-name>/model<"):
            facts["model_typed"] = messages.as_typed(text).removeprefix("/model").strip()
        elif text.startswith(choices.SET_MODEL):
            facts["model_chosen"] = {"value": choices.model_set(text, facts.pop("model_typed", None)), "at": at}
        if text.startswith((choices.SET_MODEL, choices.SET_EFFORT)):
            facts["effort"] = {"value": choices.effort_set(text), "at": at}

    def enqueue(self, record: Json) -> None:
        """A prompt that waits in the queue is recorded with the time of its turn, not of its sending."""
        earlier = list(self.facts.get("queued", {}).items())[-MOST_QUEUED:]
        prompt = messages.fingerprint(messages.as_typed(record["content"]))
        self.facts["queued"] = dict(earlier) | {prompt: epoch(record["timestamp"])}

    def flush(self) -> None:
        for item in self.waiting:
            for record in lines.parse(item) if isinstance(item, bytes) else [item]:
                with suppress(*MALFORMED):
                    self.take(record)
        self.waiting.clear()

    def replayed(self, record: Json) -> bool:
        """Count a reply's tokens, and tell whether it is an earlier one again."""
        key = record["message"].get("id") or record["uuid"]
        known = key in self.tokens and key != self.facts.get("message")
        self.count(key, record)
        return known and bool(epoch(record["timestamp"]) <= self.facts["active"])

    def take(self, record: Json) -> None:
        kind = record["type"]
        if self.facts.pop("moving", None):
            self.facts["moved_to"]["at"] = epoch(record["timestamp"])
        if kind == "assistant":
            self.assistant(record)
        elif kind in ("user", "attachment"):
            self.user(record)
        elif kind == "system":
            self.system(record)

    def about(self, record: Json) -> None:
        facts = self.facts
        for field, name in ABOUT.items():
            if type(value := record.get(field)) is str and value:
                facts[name] = value
        if "cwd" not in facts and type(record.get("cwd")) is str:
            facts["cwd"] = record["cwd"]

    def assistant(self, record: Json) -> None:
        facts, message, at = self.facts, record["message"], epoch(record["timestamp"])
        failed = record.get("isApiErrorMessage")
        if messages.is_filler(record):
            return
        facts["active"] = max(at, facts["active"])
        if record.get("isSidechain") and not self.subagent:
            return
        if (key := message.get("id") or record["uuid"]) != facts.get("message"):
            facts["message"], facts["calls"] = key, {}
            self.about(record)
        if failed:
            quota = record.get("quotaLimits") or (record.get("apiErrorParams") or {}).get("rate_limit_info")
            facts["error"] = {
                "text": messages.text_of(message["content"])[:2000],
                "at": at,
                "code": record.get("error"),
                "status": record.get("apiErrorStatus"),
                "scripted": str(record.get("entrypoint")).startswith("sdk"),
                "usage": record.get("apiError") == "usage_limit_reached",
                "quota": quota if isinstance(quota, dict) else {},
            }
            facts["turn"] = "failed"
        else:
            self.reply(record, message, at)

    def count(self, key: str, record: Json) -> None:
        facts, tokens, owner = self.facts, self.tokens, record.get("sessionId")
        if owner != facts.get("owner"):
            if owner == self.session and facts.get("owner"):  # an old resume copied all that came before
                tokens.update(dict.fromkeys(tokens, COPIED))
            facts["owner"] = owner
        source = record["forkedFrom"]["sessionId"] if "forkedFrom" in record else record.get("requestSessionId")
        if source and source != self.session:
            tokens[key], facts["forked_from"] = COPIED, source
        elif (before := tokens.setdefault(key, 0)) != COPIED and (usage := record["message"].get("usage")):
            used = usage.get("output_tokens")
            if type(used) is int and used > before:
                tokens[key] = used

    def reply(self, record: Json, message: Json, at: float) -> None:
        facts, content, spoke = self.facts, message["content"], False
        for block in [{"type": "text", "text": content}] if type(content) is str else content:
            if block["type"] == "tool_use":
                facts["calls"][block["id"]] = (str(block["name"]), block.get("input"), at)
            elif block["type"] == "text" and (text := block["text"].strip()):
                same = facts.get("spoke") == facts["message"] and text not in facts["reply"]
                facts["reply"] = f"{facts['reply']}\n\n{text}" if same else text
                facts["spoke"], spoke = facts["message"], True
        facts["model"], facts["usage"], facts["replied"] = message.get("model"), message.get("usage"), at
        if record.get("effort") in choices.EFFORTS:
            facts["effort"] = {"value": record["effort"], "at": at}
        stop = message.get("stop_reason")
        if record.get("isAbortedMidStream"):
            facts["turn"] = "interrupted"
        elif facts["calls"] or stop in ("tool_use", "pause_turn"):
            facts["turn"] = "open"
        else:  # before 2.1.50 no record has a stop reason, and plain text is the only sign of an end
            ended = stop or (spoke and messages.version(record.get("version")) < (2, 1, 50))
            facts["turn"] = "ended" if ended else "open"

    def user(self, record: Json) -> None:
        facts = self.facts
        kind, text = messages.user_input(record)
        if kind == "local":
            self.about(record)
            self.local(text, epoch(record["timestamp"]))
            return
        if kind != "result" and (key := record.get("uuid")):
            if key in self.seen:
                return
            self.seen.add(key)
        at = epoch(record["timestamp"])
        facts["active"] = max(at, facts["active"])
        if record.get("isSidechain") and not self.subagent:
            return
        self.about(record)
        if "permissionMode" in record:
            facts["mode_at"] = at
        if kind == "result":
            if str((record.get("permissionDecision") or {}).get("source")).startswith("user_"):
                facts["answered"] = at
            for block in record["message"]["content"]:
                facts["calls"].pop(block.get("tool_use_id"), None)
            return
        if kind == "prompt":
            if record.get("promptSource") == "queued":
                at = facts.get("queued", {}).get(messages.fingerprint(text), at)
            facts["prompt"], facts["prompted"] = text, at
            facts.setdefault("first_prompted", at)
            if not facts.get("first_prompt"):
                facts["first_prompt"] = messages.as_title(text)
        elif kind == "interrupt":
            facts["interrupted"] = at
            if facts["turn"] == "ended":  # it met only the turn's Stop hooks, and cut no work short
                return
        elif (record.get("origin") or {}).get("kind") == "auto-continuation":
            facts["auto_continue"] = {"event": "fired", "at": at}
        if record["type"] == "user":
            facts.update(turn="interrupted" if kind == "interrupt" else "open", calls={}, message=None)

    def system(self, record: Json) -> None:
        facts, subtype = self.facts, record.get("subtype")
        if subtype == "turn_duration" and facts["turn"] == "open" and not record.get("isSidechain"):
            if epoch(record["timestamp"]) >= facts["active"]:
                facts.update(turn="ended", calls={})
        elif subtype == "compact_boundary":
            facts["usage"] = {"input_tokens": (record.get("compactMetadata") or {}).get("postTokens")}
        elif subtype == "local_command":
            self.local(record["content"], epoch(record["timestamp"]))
        elif subtype == "informational":
            for words, event in NOTICES.items():
                if words in record["content"]:
                    facts["auto_continue"] = {"event": event, "at": epoch(record["timestamp"])}


def output_tokens(counts: Iterable[dict[str, int]]) -> int:
    """Over a session's files, in which one reply can stand more than once."""
    tokens: dict[str, int] = {}
    for count in counts:
        for reply, used in count.items():
            known = tokens.get(reply, 0)
            tokens[reply] = COPIED if COPIED in (used, known) else max(used, known)
    return sum(used for used in tokens.values() if used != COPIED)


def context_tokens(facts: Json) -> int:
    with suppress(*MALFORMED):
        return sum(int(facts["usage"].get(field) or 0) for field in CONTEXT)
    return 0


def fingerprint(file: BinaryIO, end: int) -> tuple[int, int]:
    """Tells a file that only grew from one that was replaced."""
    edges = (os.pread(file.fileno(), min(end, 4096), start) for start in (0, max(0, end - 4096)))
    return os.fstat(file.fileno()).st_ino, zlib.crc32(b"".join(edges))


def digest(path: str, session: str, subagent: bool = False, old: Json | None = None) -> Json:
    """Read what was appended since `old`, or all of a file that changed in any other way."""
    with open(path, "rb", buffering=lines.BLOCK) as file:
        size = os.fstat(file.fileno()).st_size
        if not old or size <= old["size"] or fingerprint(file, old["offset"]) != old["print"]:
            old = {}
        file.seek(old.get("offset", 0))
        fold = Fold(session, subagent, old)
        fold.read(file)
        end = file.tell()
        known = {"facts": fold.facts, "tokens": fold.tokens, "seen": fold.seen}
        return known | {"size": size, "offset": end, "print": fingerprint(file, end)}


def owner(path: str) -> str | None:
    """The session that an old-style subagent file belongs to."""
    return next((r["sessionId"] for r in lines.records(path) if type(r.get("sessionId")) is str), None)
