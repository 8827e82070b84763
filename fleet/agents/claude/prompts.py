"""A prompt on its way in: made harmless, cut into pastes, and found again in the transcript."""

import glob
import os
import re

from fleet import Json
from fleet.agents.claude import lines, messages
from fleet.agents.claude.messages import squeeze
from fleet.system import times
from fleet.system.errors import MALFORMED, FleetError

MAX_BYTES = 100_000
# The model is told that a paste of over 800 UTF-16 units, or of many lines, may not be the user's.
PIECE = 350
EXITS = ("exit", "quit", ":q", ":q!", ":wq", ":wq!")
# Control characters would act as keys, and Claude Code holds back a prompt with invisible ones.
UNTYPABLE = "[\0-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ud800-\udfff]"


def prepare(text: str, command: bool = False) -> str:
    """The text as it will be sent, so that Claude Code takes it as a prompt and runs nothing."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise FleetError(f"the text is longer than the limit of {MAX_BYTES:,} bytes; name a file in the prompt")
    text = re.sub(UNTYPABLE, "", re.sub("\r\n?|[\u2028\u2029]", "\n", text)).rstrip().lstrip("\n")
    if not text:
        raise FleetError("the text is empty")
    if command:
        if not re.match(r"/\w", text):
            raise FleetError("a slash command starts with /")
        return text
    if text.lower().strip() in EXITS:
        return text + "."
    if text.startswith("!"):
        return " " + text
    first = text.split()[0]
    return "\\" + text.lstrip() if first.startswith("/") and not re.fullmatch(r"(/[\w.-]+){2,}\S*", first) else text


def pieces(text: str) -> list[str]:
    """The text in pastes of at most one line. Claude Code would turn a tab into the same four spaces."""
    return re.findall(f"\n[^\n]{{0,{PIECE}}}|[^\n]{{1,{PIECE}}}", text.replace("\t", "    "))


def transcript_of(session: Json) -> str | None:
    pattern = f"{glob.escape(session['account'])}/projects/*/{glob.escape(session['id'])}.jsonl"
    return session.get("transcript") or next(iter(glob.glob(pattern)), None)


def end_of(session: Json) -> int:
    path = transcript_of(session)
    return os.path.getsize(path) if path else 0


def receipt(session: Json, offset: int, text: str) -> tuple[str, float] | None:
    """Whether the prompt has shown up past an offset, as `delivered`, `queued` or `blocked`, and when."""
    wanted, found = squeeze(text), None
    for record in lines.records(transcript_of(session) or "", offset):
        try:
            if record["type"] == "queue-operation" and record["operation"] == "enqueue":
                how, said = "queued", record["content"]
            elif record["type"] == "system" and record.get("preventContinuation"):
                how, said = "blocked", text
            elif record["type"] == "system":
                how, said = "delivered", record["content"] if record["subtype"] == "local_command" else ""
            else:
                how, said = "delivered", messages.user_input(record)[1] if record["type"] == "user" else ""
            if squeeze(messages.as_typed(said)) == wanted or (messages.is_notice(said) and wanted in squeeze(said)):
                found = how, times.epoch(record["timestamp"])
        except MALFORMED:
            continue
    return found
