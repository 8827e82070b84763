"""What commands report, and what the log keeps."""

from typing import Literal, NotRequired, TypedDict

from fleet.model.gate import GateKind

Actor = Literal["human", "auto"]
Action = Literal[
    "approve",
    "attach",
    "cancel",
    "compact",
    "deny",
    "drive",
    "drop",
    "goal",
    "hide",
    "install",
    "job",
    "kill",
    "land",
    "ledger",
    "notify",
    "oracle",
    "queue",
    "reap",
    "resume",
    "retry",
    "schedule",
    "send",
    "spawn",
    "stop",
    "task",
    "uninstall",
]
NewsKind = Literal[
    "gate",
    "error",
    "stalled",
    "done",
    "blocked",
    "drift",
    "halted",
    "unjudged",
    "resume",
    "failed",
    "finished",
    "settings",
    "store",
    "test",
]


class Result(TypedDict):
    """What an action did to one session, or why it refused."""

    id: str | None
    action: Action
    ok: bool
    via: str | None
    detail: str
    hint: str | None
    dry_run: NotRequired[bool]
    task: NotRequired[str]
    name: NotRequired[str]  # of that task, as is:
    status: NotRequired[str]
    host: NotRequired[str]


class Event(TypedDict):
    at: str
    id: str | None
    actor: Actor
    action: Action
    ok: bool
    detail: str


class News(TypedDict):
    """Something to tell the person, once for each kind and key."""

    kind: NewsKind
    key: str
    detail: str


class GateNotice(TypedDict):
    """The request that a notification is about."""

    id: str
    kind: GateKind
    tool: str | None
    summary: str | None  # masked, and cut
    approve: str | None  # the command that approves this request and no other, as is:
    deny: str


class Notification(Event):
    name: str | None
    kind: NewsKind
    hint: str | None
    gate: GateNotice | None


class Finding(TypedDict):
    """One line of the doctor's."""

    check: str
    ok: bool
    detail: str
    hint: str | None
    host: NotRequired[str]
