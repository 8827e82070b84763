"""A task: a goal that gets a worktree and a session when its turn comes, and whose work lands as one commit."""

from typing import Literal, NotRequired, TypedDict

from fleet.model.goal import Terms
from fleet.model.launch import Launch
from fleet.system.process_id import ProcessId

TaskStatus = Literal["queued", "running", "done", "blocked", "failed", "landed", "cancelled"]


class Item(TypedDict, total=False):
    """What the person says of a task: in options, or in a list."""

    terms: Terms
    known_by: str  # its text in a list, whatever parts of that are ticked
    name: str
    after: list[str]
    at: float | Literal["reset"]
    priority: int
    dir: str
    setup: str
    onto: str


class Pause(TypedDict):
    """Why a batch's tasks cannot start now."""

    on: Literal["reserve", "limit", "reading", "login"]
    reason: str
    until: float | None  # None: until a step has the login


class Batch(TypedDict):
    """What the tasks share that were queued in one repository from one environment."""

    launch: Launch
    default_mode: str | None  # that the agent came up in
    rehearsed: float  # when the agent was seen to come up with it
    pause: Pause | None


class Worktree(TypedDict):
    path: str
    branch: str
    base: str  # the commit that the task's own change is measured from
    furnished: list[str]  # the ignored files and folders that were copied in, or that the set-up made
    furnishings: list[tuple[float, float]]  # from when to when that was done


class Size(TypedDict):
    files: int
    added: int
    removed: int


class Delivered(TypedDict):
    """The judged tree, as it is committed on the task's branch."""

    commit: str
    base: str
    tree: str  # of the whole worktree then, with the set-up's output
    files: list[str]
    size: Size
    doubt: str | None  # what the person accepts by landing it, such as changed tests


class Check(TypedDict):
    command: str
    folder: str  # from the top of a checkout


class Redo(TypedDict):
    """Why a task that has a session gets another prompt."""

    why: str  # as the agent is told
    target: str | None  # the branch to merge into its worktree first
    check: Check | None  # of another task, which it has to pass from now on
    afresh: bool  # its cycles and its budget count from nothing again


class Landing(TypedDict):
    """Noted before the target moves, so that after a crash git can tell whether it did."""

    target: str
    commit: str | None  # None: the target had all of the change already


class Task(TypedDict):
    task: str  # which is also the first id of its session
    number: int  # its place in the queue; 0 until it is stored
    name: str
    item: str | None  # tells the list and the text that it came from
    terms: Terms
    hidden_copy: str | None
    setup: str | None
    message: str | None  # for its commits, in place of its words
    after: list[str]
    priority: int
    due: float
    queued: float
    round: float  # since when its repository's queue had not been empty
    batch: str
    account: str
    repository: str  # the git folder that its checkouts share
    checkout: str  # where it was queued
    folder: str  # in which it works, from the top of that
    source: str | None  # the branch that it was queued on
    onto: str | None
    status: TaskStatus
    reason: str
    hint: str | None
    changed: float  # its status
    closed: float | None  # when it landed, or was cancelled or dropped
    starter: ProcessId | None  # the step that gets it ready, and so holds a slot
    stumbles: int  # how often that has died or met a passing fault
    apart: bool  # the work that it comes after does not merge, so that has to land first
    session: str | None
    worktree: Worktree | None
    removed: bool  # its worktree is
    to_remove: bool
    judged: str | None  # tells the verdict that its status follows from
    delivered: Delivered | None
    redo: Redo | None
    conflicts: dict[str, str | None]  # the files of its last repair, with a digest where there were no markers
    in_vain: int  # repairs in a row that brought nothing new from the target
    landings: list[Landing]  # the last is the one that counts, once it has landed


class Agenda(TypedDict):
    """When the backlog needs its next look, so that an idle sweep reads no task."""

    at: float | None
    every_sweep: bool
    at_work: bool
    caps: list[int]  # the settings that it was worked out with


class Standing(TypedDict):
    """What a task's session says of it."""

    status: TaskStatus
    reason: str
    hint: str | None
    deliver: bool  # whether the judged tree is to be committed


class TaskRecord(TypedDict):
    """A task as commands print it."""

    task: str
    name: str
    goal: str
    status: TaskStatus
    reason: str
    after: list[str]
    id: str | None
    dir: str
    checkout: str
    worktree: str | None
    branch: str | None
    onto: str | None
    priority: int
    at: str
    since: str
    account: str
    needs_you: bool
    hint: str | None
    dropped: bool
    commit: str | None
    target: str | None
    size: Size | None
    conflicts_with: list[str]
    host: NotRequired[str]
    demo: NotRequired[bool]
