"""Start a step: a process of its own, which does one thing for a hook or a command and then ends."""

from __future__ import annotations

import hashlib
import sys

from fleet import TYPE_CHECKING
from fleet.agents.claude import variables
from fleet.system import panes, paths, programs

if TYPE_CHECKING:
    from typing import Literal

    from fleet.system.process_id import ProcessId

    Step = Literal["after-turn", "sleeper", "first-prompt", "baseline", "backlog", "start-task", "land", "lookout"]


def environment() -> dict[str, str]:
    """The caller's, less the traces of its pane and of a session that it may be in."""
    return panes.without_pane(variables.changed({"PWD": None, variables.WRAPPER: None}))


def fingerprint() -> str:
    """Tells the environments apart that steps can have."""
    return hashlib.sha256(ascii(sorted(environment().items())).encode()).hexdigest()[:8]


def start(step: Step, argument: str, stdin: str | int = "") -> ProcessId:
    paths.private(paths.state_dir())
    argv = [sys.executable, "-P", "-m", "fleet.cmds.step", step, argument]
    return programs.detach(argv, environment(), paths.log_file(), stdin)
