"""fleet-hook: every Claude Code hook. Whatever goes wrong in it, the session goes on undisturbed."""

import json
import os
import sys
import time

from fleet import Json
from fleet.system import paths

USAGE = """Usage: fleet-hook < PAYLOAD

  Every Claude Code hook, told apart by the payload's hook_event_name.
  fleet-install registers it. On a fault of its own it exits 0 in silence,
  and writes to hook.log in fleet's state directory."""
# Each event loads only its own module: a prompt waits for this program.
HANDLERS = {
    "SessionStart": ("lifecycle", "start"),
    "SessionEnd": ("lifecycle", "end"),
    "UserPromptSubmit": ("prompt", "submit"),
    "PermissionRequest": ("permission", "request"),
    "Stop": ("stop", "stop"),
    "StopFailure": ("stop", "failure"),
}
MAX_PAYLOAD = 64 << 20


def claude_pid() -> int:
    return int(os.environ.get("CLAUDE_PID") or 0)


def project(payload: Json) -> str:
    """Where the session started. The payload's own directory follows a `cd`."""
    from fleet.store import database as store

    return str((store.get(payload["session_id"], "launch") or {}).get("cwd") or payload["cwd"])


def scripted() -> bool:
    """Whether this is `claude -p` or an SDK's run, which waits for every hook and has no person."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def output(payload: Json, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **fields}}


def handle() -> None:
    payload = json.loads(sys.stdin.buffer.read(MAX_PAYLOAD))
    if payload["hook_event_name"] in HANDLERS and not os.environ.get("FLEET_INTERNAL"):
        from fleet.store import database as store

        store.patience = (
            60 if payload["hook_event_name"] == "PermissionRequest" else 3
        )  # its dialog is usable meanwhile
        module, function = ("wake", "wait") if sys.argv[1:] == ["--wake"] else HANDLERS[payload["hook_event_name"]]
        if answer := getattr(__import__(f"fleet.hook.{module}", fromlist=[function]), function)(payload):
            print(json.dumps(answer), flush=True)


def main() -> None:
    if sys.argv[1:2] in (["-h"], ["--help"]) or sys.stdin.isatty():
        print(USAGE)
        return
    try:
        handle()
    except BrokenPipeError:  # the session has ended
        os._exit(0)
    except (Exception, KeyboardInterrupt):
        import contextlib
        import traceback

        with contextlib.suppress(OSError):
            paths.append_log("hook.log", f"{time.strftime('%Y-%m-%d %H:%M:%S')} {traceback.format_exc()}")
