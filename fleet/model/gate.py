"""A session's wait for a person, and the request behind it."""

from typing import Literal, NamedTuple, TypedDict

from fleet.system.process_id import ProcessId

GateKind = Literal["permission", "question", "plan", "dialog"]


class Gate(TypedDict):
    id: str  # new for each wait
    kind: GateKind
    tool: str | None
    summary: str | None
    since: str | None
    input: object  # every argument, in the agent's own format
    agent: str | None  # the subagent that asks
    hook: int | None  # the number of the request whose hook waits


class Option(NamedTuple):
    label: str
    description: str
    preview: str


class Question(NamedTuple):
    text: str
    options: list[Option]
    several: bool  # more than one option may be picked


class Call(TypedDict):
    """A tool call that has no result yet."""

    tool: str
    input: object
    agent: str | None
    at: float


class Request(Call):
    """A call whose hook waits for fleet's answer."""

    number: int
    hook: ProcessId


class Answer(TypedDict):
    allow: bool
    message: str | None  # with a denial: what to do instead. Without one the turn ends
    choices: list[str]  # one for each question
