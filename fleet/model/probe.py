"""What the doctor asks of a process that the scheduler has started, and what that answers."""

from typing import TypedDict

from fleet.model.event import Finding
from fleet.system.process_id import ProcessId


class Reachable(TypedDict):
    """A live session whose pane the doctor itself has found."""

    name: str
    process: ProcessId
    clues: dict[str, str]  # its terminal's variables, as a hook saw them
    terminal: str


class Needs(TypedDict):
    """What tonight's work needs of a sweep."""

    accounts: list[str]
    paying: list[str]  # the names of the variables in the doctor's shell that would pay for a session
    folders: list[str]
    sessions: list[Reachable]
    notifier: list[str]  # notify.command


class Probe(TypedDict):
    at: float
    program: str  # the fleet-sweep that ran it, with links resolved
    needs: Needs
    findings: list[Finding]
