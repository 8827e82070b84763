"""A job: an automatic prompt that is due to a session. `rules/jobs.py` has its life."""

from typing import Literal, NotRequired, TypedDict

from fleet.model.event import Actor
from fleet.model.failure import Failure, FailureKind

JobKind = Literal["resume", "prompt", "cycle"]
JobStatus = Literal["pending", "running", "finished", "failed", "cancelled"]
Cause = FailureKind | Literal["reserve", "lost"]


class Wait(TypedDict):
    """What a job that is due waits for. Waiting uses no try."""

    on: Literal["session", "line", "trial", "spacing", "reserve", "reading", "sweep", "setting"]
    until: float | None  # None: until an event, or a sweep, finds it over


class Hold(TypedDict):
    """Why a job needs the person."""

    reason: str
    hint: str | None
    lifts: bool  # it ends once the person has removed its cause. Any other hold needs a release


class Attempt(TypedDict):
    """Committed before a prompt goes out, so that after a crash the transcript can tell whether it did."""

    at: float
    account: str
    offset: int  # the transcript's length
    text: str
    woken: bool  # by a waiting hook, not typed


class Tries(TypedDict):
    """The attempts that came to nothing, each kind against its own ceiling."""

    limits: int
    outages: int
    losses: int  # the prompt, or the process, was lost before any reply


class Job(TypedDict):
    number: int  # 0 until it is stored
    session: str
    kind: JobKind
    status: JobStatus
    reason: str  # why it waits, or ended
    text: str | None  # None says to continue: a prompt that is in the conversation is never repeated
    by: Actor
    priority: int
    created: float  # what the person did before this does not cancel it
    asked: float  # its place in line, which no delay changes
    due: float
    waited: float  # it had good reason to wait until then, and is late only from there on
    closed: float | None
    branch: str | None  # that its directory was on
    cause: Cause | None  # what cut off the work that it continues
    cut_at: float | None
    turn: float | None  # of a cycle: the judged turn that it answers
    attempts: int
    tries: Tries
    wait: Wait | None
    hold: Hold | None
    sent: Attempt | None


class JobRecord(TypedDict):
    """A job as commands print it."""

    id: str
    status: JobStatus
    due: str
    attempts: int
    reason: str
    kind: JobKind
    priority: int
    held: bool
    text: str | None
    name: NotRequired[str | None]
    host: NotRequired[str]


class Receipt(TypedDict):
    """A prompt's trace in the transcript."""

    how: Literal["delivered", "queued", "blocked"]
    at: float
    answer: Literal["reply", "failure"] | None  # what follows it in the file, whose order no clock can upset
    text: NotRequired[str]  # as it was recorded


class Obstacle(TypedDict):
    """What stood in the way when a job was about to go."""

    kind: Literal[
        "reserve",  # the quota is inside a reserve
        "reading",  # the quota cannot be read
        "login",  # this process lacks what pays for the session
        "failure",  # a model call before the prompt met a limit or an outage
        "passing",  # the session changed meanwhile
        "unfit",  # its launch cannot be matched, or its pane cannot be typed into
        "blocked",  # a hook of the person's refused the prompt
        "hopeless",  # the agent does not start
    ]
    reason: str
    hint: NotRequired[str | None]
    until: NotRequired[float | None]
    failure: NotRequired[Failure]


class Setback(TypedDict):
    """A limit or an outage that one job met, which spares the others that were due a try."""

    at: float
    due: float
    reason: str
    model: str | None  # the only one that it is about


class Pace(TypedDict):
    """How an account's jobs have fared lately."""

    started: float
    answered: float
    setback: Setback | None


class Decision(TypedDict):
    """The rule's answer. `check` asks for the facts that cost something, and then to be asked again."""

    step: Literal["go", "check", "wait", "hold", "end"]
    job: Job  # as it should be stored now
