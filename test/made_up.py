"""Made-up transcripts and registry entries, for what the real Claude Code cannot be made to write."""

import itertools
import json
import time
import uuid
from datetime import UTC, datetime

from fleet.system import processes

ID = "11111111-2222-4333-8444-555555555555"
numbers = itertools.count()


def record(kind, ago=60, session=ID, **fields):
    stamp = datetime.fromtimestamp(time.time() - ago, UTC).isoformat(timespec="milliseconds")
    common = {"uuid": str(uuid.uuid4()), "timestamp": stamp.replace("+00:00", "Z"), "sessionId": session}
    about = {"cwd": "/src/my.app", "version": "2.1.358", "gitBranch": "main"}
    return {"parentUuid": None, "isSidechain": False, "type": kind} | common | about | fields


def user(content, **fields):
    return record("user", message={"role": "user", "content": content}, **fields)


def reply(text="ok", tokens=10, key=None, stop="end_turn", blocks=None, model="claude-sonnet-4-5", **fields):
    message = {"id": key or f"msg_{next(numbers)}", "type": "message", "role": "assistant", "model": model}
    message |= {"content": blocks or [{"type": "text", "text": text}], "stop_reason": stop}
    return record("assistant", message=message | {"usage": {"output_tokens": tokens}}, **fields)


def call(command="make", call_id="t1", tool="Bash", **fields):
    block = {"type": "tool_use", "id": call_id, "name": tool, "input": {"command": command}}
    return reply(blocks=[block], **{"stop": "tool_use"} | fields)


def result(text="done", call_id="t1", **fields):
    return user([{"tool_use_id": call_id, "type": "tool_result", "content": text}], **fields)


def error(text, **fields):
    return reply(text, 0, stop="stop_sequence", model="<synthetic>", isApiErrorMessage=True, **fields)


def encode(*items):
    """Records become lines. Bytes stay as they are."""
    return b"".join(i if isinstance(i, bytes) else json.dumps(i, separators=(",", ":")).encode() + b"\n" for i in items)


class History:
    def __init__(self, lab):
        self.lab, self.folder = lab, lab.account / "projects" / "-src-my-app"

    def write(self, *items, name=ID, mode="wb"):
        path = self.folder / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(encode(*items))
        return path

    def append(self, *items, **options):
        return self.write(*items, mode="ab", **options)

    def register(self, status="idle", session=ID, ago=30, **fields):
        """A registry entry whose process is a live `sleep`."""
        pid = self.lab.popen(["sleep", "600"]).pid
        entry = {"pid": pid, "sessionId": session, "cwd": "/src/my.app", "procStart": processes.probe(pid)[0]}
        entry |= {"kind": "interactive", "entrypoint": "cli", "status": status, "name": "made-up"}
        entry |= {"startedAt": (time.time() - 9000) * 1000, "statusUpdatedAt": (time.time() - ago) * 1000}
        path = self.lab.account / "sessions" / f"{pid}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(entry | fields))
        return path

    def session(self, session=ID):
        (found,) = [record for record in self.lab.states() if record["id"] == session]
        return found
