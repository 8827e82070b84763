"""PermissionRequest: wait for fleet's answer, while the dialog stays usable."""

import os
import signal
import sys
import time
from collections.abc import Iterator

from fleet import Json, hook
from fleet.actions import notify
from fleet.agents.claude import messages, registry, transcript
from fleet.model.rules import state
from fleet.night import runs
from fleet.setup import config
from fleet.store import database as store
from fleet.store import requests
from fleet.system import paths, processes, times

GUIDANCE = (
    "Nobody is here to answer, so this was denied. Do not try to get around that. "
    'Go on with what is allowed, and list this under "## Blocked".'
)
POLL = 0.1
NO_DIALOG = 3  # seconds after which a request that opened none is left alone


def open_on_disk(payload: Json) -> Iterator[bool]:
    """Each time it is asked: whether the transcript has this call, without a result."""
    tool, path = payload["tool_name"], payload.get("transcript_path") or ""
    wanted, digest, found = messages.summary(tool, payload["tool_input"]), None, False
    while True:
        if os.path.isfile(path) and (not digest or os.path.getsize(path) != digest["size"]):
            digest = transcript.digest(path, payload["session_id"], old=digest)
            calls = digest["facts"]["calls"].values()
            found = any(name == tool and messages.summary(name, given) == wanted for name, given, _ in calls)
        yield found


def while_asked(payload: Json) -> Iterator[None]:
    """Goes on until the person answers by hand, of which Claude Code does not tell a hook."""
    entry_file, owner = f"{paths.account()}/sessions/{hook.claude_pid()}.json", processes.mark(hook.claude_pid())
    deadline, opened, was_open = time.monotonic() + NO_DIALOG, None, False
    for is_open in open_on_disk(payload):
        entry = registry.load(entry_file) or {}
        waits = entry.get("statusUpdatedAt") if entry.get("status") == "waiting" else None
        opened, was_open = opened or waits, was_open or is_open
        over = waits != opened if opened else time.monotonic() > deadline
        if over or was_open > is_open or not processes.lives(owner):
            return
        yield
        time.sleep(POLL)


def while_unattended(payload: Json) -> Iterator[None]:
    """A subagent's dialog is not shown while its hook waits, so that goes on only until the person is back."""
    owner = processes.mark(hook.claude_pid())
    while runs.unattended(payload["session_id"]) and processes.lives(owner):
        yield
        time.sleep(POLL)


def tell(session: str) -> None:
    from fleet.sessions import scan

    settings = config.load() | {"scan.config_dirs": [paths.account()]}
    for record in scan.by_id(settings, [session]).values():
        notify.about(settings, record)


def deny(payload: Json, about: str) -> Json:
    session = payload["session_id"]
    with store.Transaction():
        runs.update(session, impatient=True, denied=[*store.get(session, "run")["denied"][-199:], about])
        store.log(session, "auto", "deny", f"nobody answered: {about}")
    return hook.output(payload, decision={"behavior": "deny", "message": GUIDANCE})


def request(payload: Json) -> Json | None:
    session, tool, agent = payload["session_id"], payload["tool_name"], payload.get("agent_id")
    run = runs.unattended(session)
    if hook.scripted() or (agent and not run):
        return None
    about = f"{tool}: {state.brief(messages.summary(tool, payload['tool_input']))}"
    if run and run["impatient"]:
        return deny(payload, about)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    number, deadline = requests.post(session, tool, payload["tool_input"], agent), float("inf")
    tell_at = time.monotonic() + notify.GATE_PATIENCE + 2
    try:
        if run:
            settings = config.load()
            deadline = time.monotonic() + (wait := settings["resume.gate_wait"])
            said = f"It asks for {about}, which is denied unless you answer within {times.span(wait)}."
            notify.once(settings, run | {"id": session}, "gate", number, said, f"fleet-show {session[:8]}")
        for _ in while_unattended(payload) if agent else while_asked(payload):
            if decision := requests.take(number):
                return hook.output(payload, decision=decision)
            if time.monotonic() > tell_at:  # sooner than the next sweep would
                tell_at = float("inf")
                tell(session)
            if time.monotonic() > deadline and runs.unattended(session) and requests.answer(number, {}):
                return deny(payload, about)
    finally:
        requests.withdraw(number)
    return None
