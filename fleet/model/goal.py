"""A goal, and the oracle's verdict on a turn."""

from typing import Literal, TypedDict

VerdictKind = Literal["done", "progress", "rejected"]


class Terms(TypedDict, total=False):
    """The options of a goal that a person gave."""

    goal: str
    done_when: str
    rubric: str
    checks: list[str]
    protect: list[str]
    budget: int
    max_cycles: int
    drive: bool


class Brief(TypedDict):
    """What the agent is told of a goal."""

    goal: str
    done_when: str | None
    rubric: str | None
    checks: list[str]
    protect: list[str]


class CheckResult(TypedDict):
    command: str
    status: int
    output: str


class Opinion(TypedDict):
    """The judge's answer, over which code has the last word."""

    verdict: VerdictKind
    reason: str
    claims_done: bool


class Verdict(TypedDict):
    verdict: VerdictKind
    reason: str
    at: float
    turn: float  # a turn is known by the time of its last reply
    tree: str | None
    unchanged: bool  # the tree is that of the verdict before
    results: list[CheckResult]
    warnings: list[str]
    rests_on: str


class Unjudged(TypedDict):
    turn: float
    at: float
    reason: str
    cause: Literal["limit", "login", "fault"]
    tries: int


class Survey(TypedDict):
    """The protected paths at one moment."""

    files: dict[str, str]  # each one's digest
    ignored: list[str]
    rules: str  # a digest of the rules for ignoring


class Goal(Brief):
    budget: int
    max_cycles: int
    revision: float  # changes with each binding or amendment
    cwd: str
    env: dict[str, str | None]  # changes to the environment of its checks
    tree: str | None  # as the goal found it
    protected: Survey
    by_checks: dict[str, str]  # the digest of each file that the checks wrote, which is not the agent's work
    tokens: int  # the session's output when it was bound
    cycles: int
    streak: int  # turns in a row that were rejected or changed nothing
    verdict: Verdict | None
    unjudged: Unjudged | None
    halted: str | None
    drive: bool
    drive_since: float
    driven: float | None  # the judged turn whose cycle went out
    unprompted: bool  # some prompt has yet to start the session, and that one is no take-over
    taken_over: str | None


class GoalRecord(Brief):
    """A goal as commands print it."""

    budget: int
    max_cycles: int
    cycles: int
    drive: bool
    taken_over: str | None
    spent: int
    verdict: VerdictKind | None
    current: bool
    driven: bool
    judged_at: str | None
    reason: str | None
    tree: str | None
    results: list[CheckResult] | None
    warnings: list[str] | None
    rests_on: str | None
    unjudged: str | None
    halted: str | None
