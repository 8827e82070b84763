"""A goal, and the oracle's verdict on a turn."""

from typing import Literal, NotRequired, TypedDict

from fleet.system.process_id import ProcessId

VerdictKind = Literal["done", "progress", "rejected", "blocked"]
Subject = Literal["protected paths", "check", "original tests", "hidden tests", "change", "judge", "challenger", "you"]


class Terms(TypedDict, total=False):
    """The options of a goal that a person gave."""

    goal: str
    done_when: str
    rubric: str
    checks: list[str]
    protect: list[str]
    may_change: list[str]
    hidden_tests: str
    challenge: bool
    budget: int
    max_cycles: int
    retries: int
    drive: bool


class Brief(TypedDict):
    """What the agent is told of a goal."""

    goal: str
    done_when: str | None
    rubric: str | None
    checks: list[str]
    protect: list[str]
    may_change: list[str]


class CheckResult(TypedDict):
    command: str
    status: int
    output: str


class Finding(TypedDict):
    """One thing that was checked."""

    about: Subject
    verdict: VerdictKind  # what it makes of a claim of done
    detail: str
    result: CheckResult | None  # of the run that it rests on, if that failed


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
    start: str | None  # the tree that it was compared with
    unchanged: bool  # the tree is that of the verdict before
    lapsed: bool  # it was done, and the tree has changed since
    results: list[CheckResult]
    findings: list[Finding]
    warnings: list[str]
    rests_on: str


class Unjudged(TypedDict):
    turn: float
    at: float
    reason: str
    cause: Literal["limit", "login", "neighbour", "fault"]
    tries: int


class Goal(Brief):
    hidden_tests: str | None  # the folder that they came from
    hidden_copy: str | None  # the name of fleet's copy, in the goal's folder
    challenge: bool
    budget: int
    max_cycles: int
    retries: int
    since: float  # when it was bound
    revision: float  # changes with each binding or amendment
    turn_before: float  # the last that it does not judge
    cwd: str
    env: dict[str, str]  # of its checks
    secrets: list[str]  # the names of the variables that they do not get
    tree: str | None  # as the goal found it
    baseline: list[CheckResult]  # of the checks on that tree, as far as they have run
    baseline_step: ProcessId | None  # that was started to run them
    protected: dict[str, str]  # the digest of each protected file that the tree does not hold
    by_checks: dict[str, str]  # the digest of each untracked file that the checks made
    rewritten: list[str]  # the others that they write
    tokens: int  # the session's output when it was bound
    cycles: int
    retried: int
    streak: int  # turns in a row that were rejected or changed nothing
    verdict: Verdict | None
    unjudged: Unjudged | None
    halted: str | None
    drive: bool
    drive_since: float
    driven: float | None  # the judged turn whose cycle went out
    unprompted: bool  # some prompt has yet to start the session, and that one is no take-over
    taken_over: str | None
    task: NotRequired[str]  # that it is the goal of


class GoalRecord(Brief):
    """A goal as commands print it."""

    hidden_tests: str | None
    challenge: bool
    budget: int
    max_cycles: int
    retries: int
    cycles: int
    retried: int
    drive: bool
    taken_over: str | None
    task: str | None
    spent: int
    verdict: VerdictKind | None
    current: bool
    lapsed: bool
    due: bool
    driven: bool
    judged_at: str | None
    reason: str | None
    tree: str | None
    baseline: list[CheckResult]
    results: list[CheckResult] | None
    findings: list[Finding] | None
    warnings: list[str] | None
    rests_on: str | None
    unjudged: str | None
    halted: str | None
