"""What the records of one transcript add up to."""

from fleet import Json
from fleet.agents.claude import choices, messages
from fleet.system.errors import MALFORMED
from fleet.system.times import epoch

COPIED = -1  # in place of the token count of a reply that a fork copied
TITLES = {"custom-title": "customTitle", "agent-name": "agentName", "ai-title": "aiTitle"}
BOOKKEEPING = {*TITLES, "permission-mode", "relocated", "continued-in", "queue-operation"}
ABOUT = {"gitBranch": "branch", "version": "version", "entrypoint": "entrypoint", "permissionMode": "mode"}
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

    def add(self, record: Json) -> None:
        try:
            if record["type"] == "assistant" and self.replayed(record):
                return
        except MALFORMED:
            return
        self.apply(record)

    def apply(self, record: Json) -> None:
        """As `add`, for a record whose tokens are counted."""
        try:
            kind = record["type"]
            if kind in BOOKKEEPING:
                self.note(record)
            elif kind in ("user", "assistant", "system") or (kind == "attachment" and "prompt" in record[kind]):
                self.take(record)
        except MALFORMED:
            return

    def needs_any_record(self) -> bool:
        """For the first directory, or the time of a move."""
        return "moving" in self.facts or "cwd" not in self.facts

    def note(self, record: Json) -> None:
        kind = record["type"]
        if kind in TITLES:
            self.facts[kind] = record[TITLES[kind]].strip()
        elif kind == "permission-mode":
            self.mode(record)
        elif kind == "relocated":
            self.relocated(record["relocatedCwd"].strip())
        elif kind == "continued-in":
            successor = record["continuedInSessionId"].strip()
            self.facts["continued"] = {"value": successor, "at": epoch(record["timestamp"])}
        elif record["operation"] == "enqueue":
            self.enqueue(record)

    def mode(self, record: Json) -> None:
        """This record is written now and then, and does not say since when it holds."""
        if record["permissionMode"] != self.facts.get("mode"):
            self.facts["mode_at"] = None
        self.about(record)

    def relocated(self, cwd: str) -> None:
        """The record is repeated later, and has no time. The next one that has gives it."""
        if cwd != (self.facts.get("moved_to") or {}).get("value"):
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
