"""Claude Code's tools: what a call is about, and what its arguments say."""

from __future__ import annotations

import json

from fleet import TYPE_CHECKING, Json
from fleet.system.errors import MALFORMED

if TYPE_CHECKING:
    from fleet.model.gate import Gate, GateKind, Question

QUESTION = "AskUserQuestion"
DELEGATING = ("Agent", "Task")
WRITING = ("Bash", "Edit", "MultiEdit", "NotebookEdit", "Write", *DELEGATING)
ON_A_FILE = ("Read", "Edit", "MultiEdit", "NotebookEdit", "Write")
GATE_KINDS: dict[str, GateKind] = {QUESTION: "question", "ExitPlanMode": "plan"}
SUBJECTS = ("command", "file_path", "notebook_path", "url", "query", "pattern", "plan", "description", "skill")


def arguments_of(given: object) -> Json:
    return given if isinstance(given, dict) else {}


def summary(tool: str, given: object) -> str:
    """What a call is about. For Bash, its whole command."""
    arguments = arguments_of(given)
    if tool == QUESTION and isinstance(arguments.get("questions"), list):
        return " ".join(questions(given))
    for key in SUBJECTS:
        if isinstance(subject := arguments.get(key), str):
            return subject
    return json.dumps(arguments, ensure_ascii=False) if arguments else tool


def speaks_for_itself(tool: str | None) -> bool:
    """Whether a call's summary is clear without the tool's name."""
    return tool in ("Bash", QUESTION, None)


def summary_says_all(gate: Gate) -> bool:
    return gate["tool"] == "Bash" and arguments_of(gate["input"]).keys() <= {"command", "description", "timeout"}


def questions(given: object) -> list[str]:
    asked = arguments_of(given).get("questions", [])
    return [str(item.get("question")) for item in asked if isinstance(item, dict)]


def asked(gate: Gate) -> list[Question]:
    """Empty unless the gate is a question, of the shape that fleet knows."""
    from fleet.model.gate import Option, Question  # noqa: PLC0415 - 4 ms, for typing

    def option(given: Json) -> Option:
        return Option(str(given["label"]), str(given.get("description") or ""), str(given.get("preview") or ""))

    try:
        return [
            Question(str(one["question"]), list(map(option, one.get("options", []))), bool(one.get("multiSelect")))
            for one in (arguments_of(gate["input"])["questions"] if gate["kind"] == "question" else [])
        ]
    except MALFORMED:
        return []


def besides_questions(arguments: Json) -> Json:
    return {name: value for name, value in arguments.items() if name != "questions"}


def choice_count(gate: Gate) -> int:
    """Of its first question."""
    return sum(len(question.options) for question in asked(gate)[:1])
