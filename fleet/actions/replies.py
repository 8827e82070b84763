"""The commands that answer one request and no other, for a person to paste."""

from __future__ import annotations

import shlex

from fleet import TYPE_CHECKING
from fleet.agents.claude import tools
from fleet.model.rules import answers

if TYPE_CHECKING:
    from fleet.model.gate import Gate


def approval(session: str, gate: Gate) -> str | None:
    """It picks the first option of each question. None for a dialog that fleet cannot see into."""
    picks = [word for question in tools.asked(gate) for word in ("--answer", answers.first_option(question))]
    return shlex.join(["fleet-approve", session, "--gate", gate["id"], *picks]) if gate["tool"] else None


def denial(session: str, gate: Gate) -> str:
    return shlex.join(["fleet-deny", session, "--gate", gate["id"]])
