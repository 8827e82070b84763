"""A prompt on its way in: made harmless, cut into pastes, and found again in the transcript."""

import glob
import os
import re
from contextlib import suppress

from fleet import Json
from fleet.agents.claude import lines, messages
from fleet.agents.claude.messages import squeeze
from fleet.model.job import Receipt
from fleet.model.session import Session
from fleet.system import times
from fleet.system.errors import MALFORMED, FleetError

MAX_BYTES = 100_000
BLOCKED = "a UserPromptSubmit hook blocked it"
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
    is_path = re.fullmatch(r"(/[\w.-]+){2,}\S*", first)
    return "\\" + text.lstrip() if first.startswith("/") and not is_path else text


def ran_as_command(prompt: str) -> bool:
    """Whether a recorded prompt was a slash command, such as a skill."""
    return prompt.startswith("/") and prepare(prompt) != prompt


def inert(text: str) -> str:
    """For quoting in a prompt: Claude Code would put the file that an @ names into the request."""
    return text.replace("@", "\uff20").encode(errors="replace").decode()


def typable(text: str) -> str:
    """The text as one line, for a dialog."""
    return " ".join(re.sub(UNTYPABLE, "", text).split())


def changes(asked: str, arrived: str) -> str | None:
    """How a prompt differs from the text that was asked for, line ends and outer white space apart."""
    asked = re.sub("\r\n?", "\n", asked).strip()
    if asked == arrived.strip():
        return None
    found = []
    if "\t" in asked:
        found.append("each tab became four spaces")
    if re.search(UNTYPABLE, asked):
        found.append("control or invisible characters were left out")
    if arrived.strip() in ("\\" + asked, asked + "."):
        found.append("it was kept from running as a command")
    return " and ".join(found) or "its characters were normalised"


def transcript_of(session: Session) -> str | None:
    """As it is now: it moves with the session's directory, and a conversation that has moved has none yet."""
    path = session["transcript"]
    if path and path.endswith(f"/{session['id']}.jsonl") and os.path.exists(path):
        return path
    pattern = f"{glob.escape(session['account'])}/projects/*/{glob.escape(session['id'])}.jsonl"
    return next(iter(glob.glob(pattern)), None)


def end_of(session: Session) -> int:
    path = transcript_of(session)
    return os.path.getsize(path) if path else 0


def trace(record: Json, text: str) -> Receipt | None:
    """What one record says of a prompt."""
    kind = record["type"]
    if kind == "system" and record.get("preventContinuation"):
        return {"how": "blocked", "at": times.epoch(record["timestamp"]), "answer": None}
    if (
        kind == "queue-operation"
        and record["operation"] == "enqueue"
        or kind == "system"
        and record["subtype"] == "local_command"
    ):
        said = record.get("content", text)  # none if it was queued while the prompt before was in its hooks
    elif kind == "user":
        said = messages.user_input(record)[1]
    else:
        return None
    wanted = squeeze(text)
    if squeeze(messages.as_typed(said)) != wanted and not (messages.is_notice(said) and wanted in squeeze(said)):
        return None
    at = times.epoch(record["timestamp"])
    return {"how": "queued" if kind == "queue-operation" else "delivered", "at": at, "answer": None, "text": said}


def with_answer(found: Receipt, record: Json) -> Receipt:
    if record["type"] != "assistant" or record.get("isSidechain"):
        return found
    if record.get("isApiErrorMessage"):
        return {**found, "answer": "failure"}
    return found if messages.is_filler(record) else {**found, "answer": "reply"}


def receipt(session: Session, offset: int, text: str, sent: float) -> Receipt | None:
    """The prompt's trace past an offset in the transcript. A new file can start with a copy of older records."""
    found = None
    for record in lines.records(transcript_of(session) or "", offset):
        with suppress(*MALFORMED):
            if not offset and times.epoch(record["timestamp"]) < sent - 0.01:
                continue
            if not found or found["how"] == "queued":
                found = trace(record, text) or found
            if found:
                found = with_answer(found, record)
        if found and (found["how"] == "blocked" or (found["how"] == "delivered" and found["answer"] == "reply")):
            break
    return found
