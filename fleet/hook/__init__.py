"""fleet-hook: every hook of the agent's. Whatever goes wrong in it, the session goes on undisturbed."""

from __future__ import annotations

import os
import sys

from fleet import TYPE_CHECKING
from fleet.agents.claude import hooks
from fleet.store import database
from fleet.system import errors, paths

if TYPE_CHECKING:
    from fleet.agents.claude.hooks import HookKind

# Each kind loads only its own module: a prompt waits for this program.
HANDLERS: dict[HookKind, tuple[str, str]] = {
    "start": ("lifecycle", "start"),
    "end": ("lifecycle", "end"),
    "model": ("lifecycle", "switch_model"),
    "prompt": ("prompt", "submit"),
    "request": ("permission", "request"),
    "stop": ("stop", "stop"),
    "failure": ("stop", "failure"),
}


def handle() -> None:
    hook = hooks.read()
    if not hook:
        return
    database.patience = 60 if hook.kind == "request" else 3  # a request's dialog is usable meanwhile
    module, function = ("wake", "wait") if sys.argv[1:] == ["--wake"] else HANDLERS[hook.kind]
    getattr(__import__(f"fleet.hook.{module}", fromlist=[function]), function)(hook)


def log_fault() -> None:
    import traceback  # noqa: PLC0415 - 3 ms

    paths.append_log("hook.log", traceback.format_exc())
    if database.fault:
        from fleet.night import outage  # noqa: PLC0415 - 3 ms
        from fleet.setup import config  # noqa: PLC0415 - 1 ms

        outage.tell_of_fault(config.read()[0])


def main() -> None:
    errors.open_closed_streams()
    if sys.argv[1:2] in (["-h"], ["--help"]) or sys.stdin.isatty():
        errors.run(lambda: print(hooks.USAGE))
    try:
        handle()
    except BrokenPipeError:  # the session has ended
        os._exit(0)
    except (Exception, KeyboardInterrupt):
        log_fault()
        errors.discard(sys.stdout)  # which may be what failed
    errors.leave(0)
