"""All that is known of a session, which is what the rules are asked about.

Times are seconds since 1970. In a plain `float`, 0 stands for never, so that it is before every other time.
"""

from typing import Literal, TypedDict

from fleet.model.failure import Failure
from fleet.model.gate import Gate
from fleet.model.goal import Goal
from fleet.model.job import Job, Obstacle, Pace, Receipt
from fleet.model.launch import Launch
from fleet.model.presence import Presence, Sign
from fleet.model.run import Run
from fleet.model.session import Ending, Process, Session
from fleet.system.process_id import ProcessId


class AutoContinue(TypedDict):
    """The last news of the agent's own way to go on after a limit."""

    event: Literal["armed", "cancelled", "fired"]
    at: float


class Choice(TypedDict):
    """What the person set in the course of a session."""

    value: str | None  # None where fleet cannot tell what it is
    at: float


class ModeSeen(TypedDict):
    """A change of mode leaves no trace in the agent's files, so hooks and sweeps note what they see."""

    mode: str
    at: float


class Glance(TypedDict):
    """The last look at a session's screen."""

    at: float
    pid: int | None
    tty: str | None
    draft: str  # a fingerprint, as are these of an open dialog:
    question: str
    choice: str


class Transcript(TypedDict):
    """What a session's files add to its record."""

    active: float
    prompted: float  # when the last prompt was sent, though it may have waited in a queue since
    prompt_fingerprint: str
    first_prompted: float
    replied: float
    interrupted: float
    answered: float  # when a call ended that was approved or denied at its dialog
    model_chosen: Choice | None
    effort: Choice | None
    moved_to: Choice | None  # its directory
    auto_continue: AutoContinue | None
    forked_from: str | None


class Holder(TypedDict):
    """The process that has a session, with exact times."""

    process: Process
    name: str | None
    name_is_made_up: bool  # for this process alone
    cwd: str | None
    started: float
    changed: float  # its status
    prompted: float
    release: str | None


class Starting(TypedDict):
    """A process that fleet has launched, which counts as live before the agent lists it."""

    process: ProcessId | None
    until: float  # for how long it counts, where the process is not known
    cwd: str | None
    hint: str | None


class End(TypedDict):
    how: Ending
    at: float


class Waiter(TypedDict):
    """A hook that waits to wake a session which cannot be typed into."""

    process: ProcessId
    go: bool


class Notes(TypedDict):
    """What the store has on a session."""

    launch: Launch | None
    mode: ModeSeen | None
    model: Choice | None  # as a hook saw it chosen, which with a key leaves no trace in the agent's files
    moved_from: str | None  # the id that the conversation had before
    starting: Starting | None
    started: float | None
    ended: End | None
    hidden: float | None
    presence: Presence | None
    run: Run | None
    goal: Goal | None


class Facts(TypedDict):
    session: Session
    transcript: Transcript
    holder: Holder | None
    former_ids: list[str]  # that this scan has followed to it
    open_calls: int  # of its newest reply
    gates: list[Gate]  # every request that may be open, the record's own first
    failure: Failure | None
    unfinished: bool  # its files show a turn, or a subagent, that has not ended
    notes: Notes
    jobs: list[Job]  # past ones too, oldest first


class Situation(TypedDict):
    """What the rule for jobs needs beside the facts."""

    facts: Facts
    person: Sign | None  # the last sign that cancels automatic work
    branch: str | None  # that its directory is on now
    receipt: Receipt | None  # of its running job's prompt
    pace: Pace  # of its account
    running: list[Job]  # on every session
    late_because: str
    sweep: bool  # whether a sweep asks. After any other step, a sweep can still try
    checked: bool  # whether the launch and the quota have been looked at
    obstacle: Obstacle | None  # what that found
