"""What one transcript record means."""

from __future__ import annotations

import re
import unicodedata
import zlib

from fleet import TYPE_CHECKING, Json

if TYPE_CHECKING:
    from typing import Literal

    InputKind = Literal["prompt", "wake", "interrupt", "result", "local"]

# The beginnings of user records that nobody sent as a prompt. Older versions give no other sign.
LOCAL = (
    "<command-name>",
    "<local-command-",
    "<bash-",
    "<user-memory-input>",
    "<system-reminder>",
    "Caveat: The",
    "/compact",
)
KEPT_TEXT = 500  # characters of a prompt or a reply in a record
KEPT_TITLE = 80
CUT_OFF = "[Tool call interrupted: the session ended"  # a result that a resume adds, with no call behind it
SUMMARY = "This session is being continued from a previous conversation"


def text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(b["text"] for b in content if isinstance(b, dict) and b.get("type") == "text")
    return content if isinstance(content, str) else ""


def as_typed(text: str) -> str:
    """A prompt without the markup that Claude Code puts around pastes and slash commands, or an editor before it."""
    if text.startswith("<ide_"):
        text = re.sub(r"(?s)^(?:<(ide_opened_file|ide_selection)>.*?</\1>\s*)+(?=\S)", "", text)
    if text.startswith("<command-") and (name := re.search("<command-name>(.*?)</", text)):
        arguments = re.search("<command-args>(.*)</command-args>", text, re.S)
        return f"{name[1]} {arguments[1] if arguments else ''}".strip()
    if "<pasted_content" in text:
        return re.sub(r'\n*<pasted_content id="\w+">\n|\n</pasted_content id="\w+">', "\n", text).strip()
    return text


def squeeze(text: str) -> str:
    """What is left of a text however Claude Code wraps, indents and normalises it."""
    kept = "".join(unicodedata.normalize("NFC", text).split())
    return kept if kept.isascii() else "".join(c for c in kept if unicodedata.category(c) not in ("Cf", "Mn"))


def fingerprint(text: str) -> str:
    """Of a prompt's start alone, which is all that a scan keeps of it."""
    return checksum(squeeze(text.strip()[:400])[:100])


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def cut(text: str, most: int = KEPT_TEXT) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def as_title(text: str) -> str | None:
    """Its start, on one line."""
    words = text.split(maxsplit=KEPT_TITLE)[:KEPT_TITLE]
    return cut(" ".join(words), KEPT_TITLE) or None


def user_input(record: Json) -> tuple[InputKind, str]:
    """The kind and text of a user record or a queued prompt.

    The kinds: `prompt` from a person or fleet, `wake` for a turn that Claude Code started itself,
    `interrupt`, `result` of a tool, and `local` for the rest, which starts no turn.
    """
    if record["type"] == "attachment":
        record = record["attachment"]
        if record["type"] != "queued_command":
            return "local", ""
        content = record["prompt"]
    else:
        content = record["message"]["content"]
    text = text_of(content)
    origin = (record.get("origin") or {}).get("kind")
    if origin == "human":
        return "prompt", as_typed(text)
    if text.startswith("[Request interrupted by user"):
        return "interrupt", text
    if isinstance(content, list) and any(block.get("type") == "tool_result" for block in content):
        said = record.get("toolUseResult")
        return "local" if isinstance(said, str) and said.startswith(CUT_OFF) else "result", ""
    if origin or record.get("turnOrigin") == "scheduled" or text.startswith("<task-notification>"):
        return "wake", text
    if record.get("isMeta") or record.get("isCompactSummary") or text.lstrip().startswith((*LOCAL, SUMMARY)):
        return "local", text
    return "prompt", as_typed(text)


def is_filler(record: Json) -> bool:
    """Whether an assistant's record is one that a resume adds, with no model behind it."""
    return record["message"].get("model") == "<synthetic>" and not record.get("isApiErrorMessage")


def version(text: object) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", str(text or ""))[:3]))


def is_auto_continue(prompt: str) -> bool:
    """A hook gets the prompts that Claude Code writes itself like any other, and has only their words."""
    return bool(re.match(r"Your [\w. ]*usage limit has reset\. Continue", prompt))


def is_notice(prompt: str) -> bool:
    return prompt.lstrip().startswith(
        ("<task-notification>", "<teammate-message", "<cross-session-message", "<channel ")
    )
