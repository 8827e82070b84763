"""What each command is asked to do. The same request runs here, or crosses ssh to run on a host.

These fields are a format between two machines: with any change, raise `VERSION` in sessions/protocol.py.
"""

from typing import Literal, TypedDict

from fleet.model.goal import Terms
from fleet.model.task import Item

When = float | Literal["reset"]


class Query(TypedDict):
    sessions: list[str]  # as the person named them. With none, records follow on stdin or all are meant


class ScanQuery(Query):
    since: float | None  # None is a day, or all history for a search
    all: bool
    hidden: bool
    grep: str | None


class JobsQuery(Query):
    all: bool


class LogQuery(Query):
    since: float | None


class ShowQuery(Query):
    log: bool
    diff: bool


class OracleOrder(Query):
    again: bool
    accept: bool


class ReportQuery(TypedDict):
    since: float


class DoctorQuery(TypedDict):
    terminal: str | None


class Order(Query):
    dry_run: bool


class ApproveOrder(Order):
    answers: list[str]


class AttachOrder(Order):
    watch: bool
    background: bool


class DenyOrder(Order):
    message: str | None


class GoalOrder(Order):
    terms: Terms | None  # None clears the goal


class HideOrder(Order):
    undo: bool
    forget: bool


class KillOrder(Order):
    discard_draft: bool
    unless_draft: bool


class ScheduleOrder(Order):
    at: When | None
    text: str | None
    priority: int | None
    move: bool
    cancel: bool


class SendOrder(Order):
    text: str | None  # None is the last prompt again
    command: bool
    resume: bool
    without_launch: bool
    move: bool


class SpawnOrder(TypedDict):
    dry_run: bool
    text: str | None
    name: str | None
    dir: str
    worktree: bool
    setup: str | None
    terminal: str | None
    account: str | None
    terms: Terms
    arguments: list[str]  # for the agent


class TaskQuery(TypedDict):
    tasks: list[str]  # as the person named them. With none, records follow on stdin or all are meant


class TasksQuery(TaskQuery):
    since: float | None  # for how long a finished one is listed; None is for ever


class DiffQuery(TaskQuery):
    stat: bool


class LandOrder(TaskQuery):
    onto: str | None
    message: str | None


class QueueOrder(TaskQuery):
    deed: Literal["add", "cancel", "retry", "drop"]
    message: str | None  # of a retry
    items: list[Item]
    file: str | None  # the path of the file that they are from, or - for stdin
    account: str | None
    arguments: list[str]  # for the agent
    dry_run: bool
