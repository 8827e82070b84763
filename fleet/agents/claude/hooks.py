"""Claude Code's hooks: what one is told, and what it can answer."""

from __future__ import annotations

import json
import os
import sys

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude import messages, tools

if TYPE_CHECKING:
    from typing import Any, Literal, NoReturn

    from fleet.model.gate import Answer, Call

    HookKind = Literal["start", "end", "model", "prompt", "request", "stop", "failure"]

KINDS: dict[str, HookKind] = {
    "SessionStart": "start",
    "SessionEnd": "end",
    "PostModelSwitch": "model",
    "UserPromptSubmit": "prompt",
    "PermissionRequest": "request",
    "Stop": "stop",
    "StopFailure": "failure",
}
EXITS = {"clear": "you cleared it", "resume": "you left it for another session"}
QUIET = "FLEET_INTERNAL"  # set for fleet's own runs of Claude Code
MEMORY = "fleet_memory"  # a field of our own
MAX_PAYLOAD = 64 << 20
USAGE = """Usage: fleet-hook < PAYLOAD

  Handle any of Claude Code's hooks. The payload's hook_event_name says which.
  fleet-install registers it. On a fault of its own it exits 0 in silence,
  and writes to hook.log in fleet's state directory."""


class Hook:
    """One call of a hook. Each kind of call has only some of the properties."""

    def __init__(self, payload: Json) -> None:
        self.payload = payload
        self.kind = KINDS[payload["hook_event_name"]]
        self.session: str = payload["session_id"]
        self.subagent: str | None = payload.get("agent_id")
        self.pid = int(os.environ.get("CLAUDE_PID") or 0)
        # `claude -p` or an SDK's run, which waits for every hook and has no person.
        self.scripted = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        self.in_background = "CLAUDE_JOB_DIR" in os.environ

    @property
    def cwd(self) -> str:
        """Where its shell is now, which follows a `cd`."""
        return str(self.payload["cwd"])

    @property
    def title(self) -> str | None:
        return self.payload.get("session_title")

    @property
    def transcript(self) -> str:
        return self.payload.get("transcript_path") or ""

    @property
    def mode(self) -> str | None:
        """The session's permission mode. A subagent can have its own."""
        return None if self.subagent else self.payload.get("permission_mode")

    @property
    def is_compaction(self) -> bool:
        return self.payload.get("source") == "compact"

    @property
    def is_clear(self) -> bool:
        return self.payload.get("source") == "clear"

    @property
    def is_fork(self) -> bool:
        return self.payload.get("source") == "fork"

    @property
    def model_picked(self) -> str | None:
        """By the person. None for a switch of Claude Code's own, such as to a fallback."""
        by_person = self.payload["source"] in ("picker", "command")
        return (self.payload["requested_model"] or "default") if by_person else None

    @property
    def exit_by_person(self) -> str | None:
        """What the person did to end it. None for a signal or a closed terminal."""
        reason = self.payload.get("reason")
        return None if reason == "other" else EXITS.get(reason or "", "you exited it")

    @property
    def prompt_fingerprint(self) -> str:
        return messages.fingerprint(messages.as_typed(self.payload["prompt"]))

    @property
    def is_auto_continue(self) -> bool:
        return messages.is_auto_continue(self.payload["prompt"])

    @property
    def is_notice(self) -> bool:
        """Whether the prompt is Claude Code's own news, such as of a background task."""
        return messages.is_notice(self.payload["prompt"])

    @property
    def last_words(self) -> str:
        return self.payload.get("last_assistant_message") or ""

    @property
    def has_subagents_at_work(self) -> bool:
        return any(task.get("type") in ("subagent", "workflow") for task in self.payload.get("background_tasks") or [])

    def call(self, at: float) -> Call:
        return {
            "tool": self.payload["tool_name"],
            "input": self.payload["tool_input"],
            "agent": self.subagent,
            "at": at,
        }

    @property
    def memory(self) -> Any:
        """What this call knew before it slept. None at its start."""
        return self.payload.get(MEMORY)

    def again(self, memory: object) -> bytes:
        """The input with which this call goes on after a sleep."""
        return json.dumps({**self.payload, MEMORY: memory}).encode()

    def tell(self, model: str | None = None, person: str | None = None) -> None:
        reply = self.specific({"additionalContext": model}) if model else {}
        if person:
            reply["systemMessage"] = person
        print(json.dumps(reply), flush=True)

    def block(self, reason: str) -> None:
        """Refuse a prompt, or have a turn go on."""
        print(json.dumps({"decision": "block", "reason": reason}), flush=True)

    def answer(self, answer: Answer) -> None:
        tool, arguments = self.payload["tool_name"], self.payload["tool_input"]
        decision: Json = {"behavior": "allow" if answer["allow"] else "deny"}
        if not answer["allow"]:
            decision["message"] = answer["message"] or "The user denied this."
            decision["interrupt"] = not answer["message"]
        elif tool == tools.QUESTION:  # this and a plan ignore a plain allow
            choices = dict(zip(tools.questions(arguments), answer["choices"], strict=True))
            decision["updatedInput"] = arguments | {"answers": choices}
        elif tool in tools.GATE_KINDS:
            decision["updatedInput"] = arguments
        print(json.dumps(self.specific({"decision": decision})), flush=True)

    def wake(self, text: str) -> NoReturn:
        """From an `asyncRewake` hook: start a turn. The model is told that this is not the user speaking."""
        print(text, file=sys.stderr, flush=True)
        sys.exit(2)

    def specific(self, fields: Json) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self.payload["hook_event_name"], **fields}}


def read() -> Hook | None:
    """The call on stdin, if it is one that fleet attends to."""
    payload = json.loads(sys.stdin.buffer.read(MAX_PAYLOAD))
    if payload["hook_event_name"] not in KINDS or os.environ.get(QUIET):
        return None
    return Hook(payload)
