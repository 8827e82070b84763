"""fleet's own runs of Claude Code, which its hooks leave alone: a question, a quota reading and a compaction."""

import json
import subprocess
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence

from fleet import Json
from fleet.agents.claude import hooks, limits, lines, registry
from fleet.agents.claude.commands import Command
from fleet.agents.claude.payers import NoLogin
from fleet.model.failure import Failure
from fleet.model.quota import Quota, Window
from fleet.system import programs
from fleet.system.errors import MALFORMED, FleetError

COMPACTION = 300  # seconds


class Limited(FleetError):
    """The account is over its usage limit."""


def call(
    payer: Command, model: str, options: Sequence[str], prompt: str, seconds: float = 180
) -> subprocess.CompletedProcess[str]:
    """With no tool and no transcript, and never listed as a session."""
    session = registry.OURS + str(uuid.uuid4())[len(registry.OURS) :]
    argv = [*payer.argv, "--print", "--model", model, "--tools", "", "--no-session-persistence", "--safe-mode"]
    with tempfile.TemporaryDirectory() as nowhere:
        env = payer.env | {hooks.QUIET: "1"}
        argv += ["--session-id", session, *options]
        return programs.run(argv, prompt, seconds=seconds, env=env, cwd=payer.cwd or nowhere)


def ask(payer: Command, model: str, instructions: str, schema: Mapping[str, object], prompt: str) -> object:
    """The model's answer, which should fit the JSON schema. None if it gave none."""
    options = ["--output-format", "json", "--json-schema", json.dumps(schema), "--system-prompt", instructions]
    done = call(payer, model, options, prompt)
    try:
        answer = json.loads(done.stdout)
        answer = answer[-1] if isinstance(answer, list) else answer  # with the setting `verbose`, every message
        if not answer.get("is_error") and not done.returncode:
            return answer.get("structured_output")
        said = str(answer.get("result"))[:300]
    except MALFORMED:
        said = (done.stderr or done.stdout).strip()[:300]
    if limits.lacks_login(said):
        raise NoLogin(said)
    raise Limited(said) if limits.kind_of(said) == "usage" else FleetError(said)


def window(info: Json, name: str) -> Window | None:
    figures = (info.get("unifiedWindows") or {}).get(name) or {}
    if figures.get("utilization") is None or not figures.get("resetsAt"):
        return None
    return {"used": round(100 * figures["utilization"], 1), "resets_at": figures["resetsAt"]}


def read_quota(payer: Command) -> Quota:
    options = ["--output-format", "stream-json", "--verbose", "--system-prompt", "Answer with one word."]
    info: Json = {}
    try:
        done = call(payer, "haiku", options, "ok", seconds=60)
        trouble: str | None = done.stderr.strip() or "claude gave no answer"
    except programs.Failed as error:
        return {
            "at": time.time(),
            "five_hour": None,
            "seven_day": None,
            "failure": limits.failure_in(str(error), time.time()),
        }
    for line in done.stdout.split("\n"):
        for event in lines.parse(line.encode(errors="replace")):
            info |= event.get("rate_limit_info") or {}
            if event.get("type") == "result":
                trouble = str(event.get("result") or trouble) if event.get("is_error") else None
    if trouble and limits.lacks_login(trouble):
        raise NoLogin(trouble)
    now = time.time()
    return {
        "at": now,
        "five_hour": window(info, "five_hour"),
        "seven_day": window(info, "seven_day"),
        "failure": limits.failure_in(trouble, now, info) if trouble else None,
    }


def compact(resume: Command) -> Failure | None:
    """Compact a dead session. It exits 0 even while limited, so only its words tell."""
    argv = [*resume.argv, "--print", "--output-format", "json", "--", "/compact"]
    try:
        done = programs.run(argv, seconds=COMPACTION, env=resume.env | {hooks.QUIET: "1"}, cwd=resume.cwd)
        said = str(json.loads(done.stdout)["result"])
    except (programs.Failed, *MALFORMED) as error:
        said = f"Error: {error}"
    if not said:
        return None
    failure = limits.failure_in(said, time.time())
    return failure if said.startswith("Error during compaction") else {**failure, "kind": "fatal"}
