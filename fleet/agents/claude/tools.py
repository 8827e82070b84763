"""Claude Code's tools: what a call is about, and what its arguments say."""

from __future__ import annotations

import json

from fleet import TYPE_CHECKING, Json

if TYPE_CHECKING:
    from fleet.model.gate import Gate, GateKind

QUESTION = "AskUserQuestion"
DELEGATING = ("Agent", "Task")
WRITING = ("Bash", "Edit", "MultiEdit", "NotebookEdit", "Write", *DELEGATING)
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


def questions(given: object) -> list[str]:
    asked = arguments_of(given).get("questions", [])
    return [str(item.get("question")) for item in asked if isinstance(item, dict)]


def takes_one_key(gate: Gate) -> bool:
    """Whether a question's dialog is answered by a single choice."""
    asked = arguments_of(gate["input"])["questions"]
    return len(asked) == 1 and not asked[0].get("multiSelect")


def choice_count(gate: Gate) -> int:
    """Of its first question."""
    return len(arguments_of(gate["input"])["questions"][0].get("options", []))


def in_full(gate: Gate) -> str | None:
    """Every argument of the call that waits, so that nothing is approved unseen."""
    parts = []
    for key, value in arguments_of(gate["input"]).items():
        if key == "questions" and gate["kind"] == "question":
            for question in value:
                parts.append(question["question"])
                parts += [f"  - {one['label']}: {one.get('description', '')}" for one in question.get("options", [])]
        else:
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
            parts.append(f"{key}:\n{shown}" if "\n" in shown else f"{key}: {shown}")
    return "\n".join(parts) or gate["summary"]
