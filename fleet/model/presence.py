"""Signs of a person, and what tells fleet's input from theirs."""

from typing import Literal, TypedDict

from fleet.model.event import Actor

InputKind = Literal["prompt", "key", "exit"]
SignKind = Literal[
    "typed",  # a prompt, into the session itself
    "sent",  # a prompt or a denial through a fleet command, or the prompt that starts a session
    "ended",  # Esc, an exit, a kill or a fork
    "attached",
    "present",  # an answer at a dialog, or a draft
]


class Sign(TypedDict):
    kind: SignKind
    at: float
    what: str  # such as "you exited it"


class Presence(TypedDict):
    """The last sign that a hook or a command saw."""

    sign: Sign
    prompted: float  # when they last sent a prompt


class Intent(TypedDict):
    """Input that fleet is about to give, which the agent will record as the person's."""

    number: int
    at: float
    actor: Actor
    kind: InputKind
    fingerprint: str
    seen: float | None
