"""A session, as commands print it. docs/records.md explains each field."""

from typing import Literal, NotRequired, TypedDict

from fleet.model.failure import FailureRecord
from fleet.model.gate import Gate
from fleet.model.goal import GoalRecord
from fleet.model.job import JobRecord
from fleet.model.quota import QuotaRecord
from fleet.model.run import Report

State = Literal["gate", "error", "blocked", "drift", "halted", "stalled", "limited", "done", "idle", "run", "gone"]
ProcessStatus = Literal["idle", "busy", "waiting", "shell", "suspended", "unknown"]
Turn = Literal["open", "ended", "interrupted", "failed"]
Ending = Literal["exit", "lost"]


class Process(TypedDict):
    pid: int | None
    status: ProcessStatus
    kind: str | None
    start: NotRequired[str]
    entrypoint: NotRequired[str | None]
    waiting_for: NotRequired[str | None]
    since: NotRequired[str | None]
    others: NotRequired[list[int | None]]  # further processes that hold the same session
    why: NotRequired[str]  # its status is unknown
    hint: NotRequired[str | None]


class Tool(TypedDict):
    name: str
    summary: str
    since: str | None


class TmuxWindow(TypedDict):
    """The window that holds a session's process, by the names that tmux shows."""

    session: str
    window: str
    index: int


class Condition(TypedDict):
    """What fleet-state adds."""

    state: State
    reason: str
    since: str | None


class Session(TypedDict):
    id: str
    name: str | None
    title: str | None
    cwd: str | None
    branch: str | None
    transcript: str | None
    host: str | None
    account: str
    model: str | None
    permission_mode: str | None
    last_prompt: str | None
    last_reply: str | None
    last_activity: str | None
    output_tokens: int
    context_tokens: int
    turn: Turn | None
    process: Process | None
    tmux: TmuxWindow | None
    ended: Ending | None
    gate: Gate | None
    tool: Tool | None
    subagents: int
    failure: FailureRecord | None
    job: JobRecord | None
    unattended: bool
    goal: GoalRecord | None
    quota: QuotaRecord | None
    state: NotRequired[State]
    reason: NotRequired[str]
    since: NotRequired[str | None]
    previous: NotRequired[State | None]
    report: NotRequired[Report]
    demo: NotRequired[bool]
